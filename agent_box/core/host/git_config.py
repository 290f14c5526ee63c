"""Reads a repository's own config file. Running git would cost more than bwrap does."""

import re
from collections.abc import Iterator

_ENTRY = re.compile(
    r"""[#;].*
    | \[ (?P<section>[\w.-]+) (?:[ \t]+ "(?P<sub>(?:[^"\\\n]|\\.)*)")? \]
    | (?P<key>[A-Za-z][\w-]*) [ \t]* =
      (?P<value>(?: "(?:[^"\\\n]|\\[\s\S])*" | \\[\s\S] | [^"\\#;\n] )*)
    | [\w-]+
    """,
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


def entries(text: str) -> Iterator[tuple[str, str]]:
    """Each `section[.subsection].key` with its value, in the file's order."""
    section = ""
    for match in _ENTRY.finditer(text.replace("\r\n", "\n")):
        if match["section"]:
            section = match["section"].lower() + (f".{match['sub']}" if match["sub"] else "")
        elif match["key"]:
            value = re.sub(r'"|\\([\s\S])', _unescape, match["value"].strip())
            yield f"{section}.{match['key'].lower()}", value


def _unescape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[1], match[1] or "")
