"""Replaces the secret values in a settings file's text, and keeps every other character. No I/O.

`secrets` decides what is a secret, and this module finds where each value begins and ends. It scans
for `name = value` instead of parsing JSON, YAML or TOML, because a parser would not see comments,
would refuse a file with a mistake in it, and would not write the rest back as it was.
"""

import re
from enum import Enum, auto

from .dotenv import statements
from .secrets import (
    REMOVED,
    Evidence,
    is_real_secret,
    mask_private_keys,
    mask_secrets,
    may_name_secret,
)


class Syntax(Enum):
    DOTENV = auto()
    LINES = auto()  # A value runs to the end of its line, as in INI and properties files.
    YAML = auto()
    QUOTED = auto()  # Every string is in quotes, as in JSON, TOML and Terraform's files.
    SPACED = auto()  # A space follows the name, as in `.netrc`.
    PGPASS = auto()


# Groups are repeated as `(?>(?:…)*)`, because Python before 3.11.5 mismatches `(?:…)*+`.
_NAME = re.compile(
    # `own_line` matches if only indentation, comment signs or the like come before the name.
    r"(?P<own_line>(?<![^\r\n])[ \t#;]*+(?:(?:export|set|-) ++|//[^\s=]*:(?=\w))?)?"
    r"(?<![\w.-])(?P<name>[\w.-]++)"
    r"(?:(?P<quote>\\?[\"'])(?:\s*+[:=]\s*+|(?P<flag>,\s*+))|[ \t]*+(?::(?!//)|=)[ \t]*+)"
)
_SPACED_NAME = re.compile(r"(?<![\w-])(?:password|passwd|_password|_auth|_authToken)\"?\s++")
_STRING = re.compile(
    r'"""((?:\\.|[^\\])*?)(?:"""|\Z)|'
    r"'''(.*?)(?:'''|\Z)|"
    r'"((?>(?:\\.|[^"\\\r\n])*))"|'
    r"'((?>(?:''|[^'\r\n])*))'|"
    r'\\"([^"\\\r\n]*+)\\"',  # a string in JSON that is itself inside a string
    re.DOTALL,
)
_YAML_STRING = re.compile(r""" "((?>(?:\\.|[^"\\])*))" | '((?>(?:''|[^'])*))' """, re.DOTALL | re.X)
# In `["password:", "x"]` the quote after the colon closes a string, and opens none.
_END_OF_STRING = re.compile(r"""\[?["'][\s,:\]}]""")
_WORD = re.compile(r"((?>(?:\$\{[^\s{}]*+\}|\\.|[^\s\"',;&?{}\[\]\\]|\?(?!\w++=))+))")
_PLAIN_WORD = re.compile(r"\(?[A-Za-z][a-z]*+[.,)]?(?!\S)")
_NO_SPACES = re.compile(r"(\S++)")
_REST_OF_LINE = re.compile(r"((?>(?:\\\r?\n|\S|[ \t]++(?=[^\s#]))+))")
_YAML_PREFIX = re.compile(r"(?>(?:(?:&|!!)[\w-]++[ \t]++)*)")
_YAML_BLOCK = re.compile(r"[|>][-+\d]{0,2}")
_NEXT_LINE = re.compile(r"[ \t]*+(?:#[^\r\n]*+)?[\r\n]\s*+(?<![\r\n])(?=\S)")
_LIST_GAP = re.compile(r"\s*+[\[,]\s*+")
_PGPASS_LINE = re.compile(r"(?<![^\r\n])((?:(?>(?:\\.|[^:\\\r\n])*):){4})[^\r\n]+")
_DOTENV_QUOTED = re.compile(r"""(["'])((?>(?:\\.|(?!\1)[^\\])*))\1""", re.DOTALL)

_Span = tuple[int, int]


def mask_values(text: str, syntax: Syntax, evidence: Evidence) -> str:
    text = mask_private_keys(text)  # This comes first, because a key's lines look like settings.
    if syntax is Syntax.DOTENV:
        text = _mask_dotenv(text, evidence)
    elif syntax is Syntax.PGPASS:
        text = _PGPASS_LINE.sub(rf"\1{REMOVED}", text)
    elif syntax is Syntax.SPACED:
        text = _mask_spaced(text, evidence)
    else:
        text = _mask_pairs(text, syntax, evidence)
    return mask_secrets(text, evidence)


def _mask_dotenv(text: str, evidence: Evidence) -> str:
    body = text.lstrip("\ufeff")
    parts = [text[: len(text) - len(body)]]
    after_secret = False
    for statement in statements(body):
        source = masked = statement.original.string
        if statement.key and statement.value:
            if is_real_secret(statement.key, statement.value, evidence):
                masked = _mask_assignment(source, evidence)
            else:
                masked = _mask_pairs(source, Syntax.QUOTED, evidence, inside_value=True)
        elif after_secret and _continues_value(source):
            masked = re.sub(r"[^\s\"'`]+", REMOVED, source)
        else:
            masked = _mask_pairs(source, Syntax.LINES, evidence)
        after_secret = masked != source
        parts.append(masked)
    return "".join(parts)


def _mask_assignment(source: str, evidence: Evidence) -> str:
    rest = source.partition("=")[2]
    start = len(source) - len(rest.lstrip())
    if quoted := _DOTENV_QUOTED.match(source, start):
        start, end = quoted.span(2)
    else:
        line = _REST_OF_LINE.match(source, start)
        end = line.end() if line else len(source)
    # A comment after the value may hold the previous secret.
    return source[:start] + REMOVED + _mask_pairs(source[end:], Syntax.LINES, evidence)


def _continues_value(source: str) -> bool:
    """Whether a line is one stray word, as when a long value was pasted without its quotes."""
    return bool(re.fullmatch(r"[ \t]*+[^\s#=]++(?:==|=?[\"'`])?\s*+", source))


def _mask_spaced(text: str, evidence: Evidence) -> str:
    spans, at = [], 0
    while name := _SPACED_NAME.search(text, at):
        value = _STRING.match(text, name.end()) or _NO_SPACES.match(text, name.end())
        if not value:
            break
        start, end = _content(value)
        if is_real_secret("password", text[start:end], evidence):
            spans.append((start, end))
        # A comment may end in the word "password", and the next line begin with it.
        at = start if _SPACED_NAME.match(text, start) else value.end()
    return _replace(text, [(span, REMOVED) for span in spans])


def _mask_pairs(text: str, syntax: Syntax, evidence: Evidence, inside_value: bool = False) -> str:
    edits: list[tuple[_Span, str]] = []
    at = 0
    while pair := _NAME.search(text, at):
        at = pair.end()
        if pair["flag"] and not pair["name"].startswith("--"):
            continue
        if inside_value and pair.start() == 0:
            continue  # The caller has judged the variable itself.
        if evidence is not Evidence.NAME_OR_LOOK and not may_name_secret(pair["name"]):
            continue
        for start, end in _values(text, pair, syntax):
            value = text[start:end]
            is_bare = start == pair.end()
            is_prose = is_bare and _is_prose(text, pair, value, syntax)
            if not is_prose and is_real_secret(pair["name"], value, evidence):
                at = end
                needs_quotes = syntax is Syntax.QUOTED and not inside_value and _is_setting(pair)
                if not is_bare or not needs_quotes:
                    edits.append(((start, end), REMOVED))
                elif value.isdigit():  # Anything else without quotes is an expression or a date.
                    quote = pair["quote"] or '"'
                    edits.append(((start, end), quote + REMOVED + quote))
            elif is_bare and pair["own_line"] is None:
                at = end  # Otherwise `a=a=a=…` would be read once for each of its names.
    return _replace(text, edits)


def _is_setting(pair: re.Match[str]) -> bool:
    """Whether a name is one of the file's own, and neither in a comment nor inside a string."""
    if pair["own_line"] is not None:
        return "#" not in pair["own_line"]
    return bool(pair["quote"]) or " =" in pair[0]


def _is_prose(text: str, pair: re.Match[str], value: str, syntax: Syntax) -> bool:
    """Whether a colon is a sentence's, as in `# Token: ask the team for one`."""
    if pair["quote"] or not pair[0].rstrip().endswith(":") or not _PLAIN_WORD.match(value):
        return False
    if pair["own_line"] is None:
        return not text.endswith(("{", "{ ", ",", ", "), 0, pair.start())
    is_comment = pair["own_line"].lstrip().startswith(("#", ";"))
    return is_comment and (syntax is not Syntax.YAML or " " in value)


def _values(text: str, pair: re.Match[str], syntax: Syntax) -> list[_Span]:
    """Where the value that follows a name lies. A list gives one span for each string."""
    at = pair.end()
    own_line = pair["own_line"] is not None
    if syntax is Syntax.YAML and (prefix := _YAML_PREFIX.match(text, at)):
        at = prefix.end()
    is_quoted = pair["quote"] and text.endswith(pair["quote"], 0, pair.start("name"))
    if not own_line and not is_quoted and _END_OF_STRING.match(text, at):
        return []
    strings = _YAML_STRING if syntax is Syntax.YAML and own_line else _STRING
    if string := strings.match(text, at):
        runs_on = text[string.end() : string.end() + 1].isalnum()
        if not (runs_on and own_line and syntax is Syntax.LINES):
            return [_content(string)]
    if text.startswith("[", at):
        items = []
        while (gap := _LIST_GAP.match(text, at)) and (string := _STRING.match(text, gap.end())):
            items.append(_content(string))
            at = string.end()
        return items
    if own_line and syntax is Syntax.YAML:
        return _yaml_values(text, at, indent=len(pair["own_line"]))
    word = (_REST_OF_LINE if own_line and syntax is Syntax.LINES else _WORD).match(text, at)
    return [word.span()] if word and not pair["flag"] else []


def _yaml_values(text: str, at: int, indent: int) -> list[_Span]:
    """A value without quotes, which may go on in the lines below that are indented further."""
    first = None if text.startswith("#", at) else _REST_OF_LINE.match(text, at)
    if first and first[0][0] in "{*!&":
        return []
    is_block = bool(first and _YAML_BLOCK.fullmatch(first[0]))
    lines = [first.span()] if first and not is_block else []
    at = first.end() if first else at
    while (gap := _NEXT_LINE.match(text, at)) and (line := _REST_OF_LINE.match(text, gap.end())):
        depth = len(gap[0]) - len(gap[0].rstrip(" \t"))
        if depth <= indent or (not is_block and re.search(r":(?: |$)|^#", line[0])):
            break
        lines.append(line.span())
        at = line.end()
    if first:
        return [(lines[0][0], lines[-1][1])] if lines else []
    items = [(start + 2 if text.startswith("- ", start) else start, end) for start, end in lines]
    return [_content(it) if (it := _STRING.match(text, *item)) else item for item in items]


def _content(value: re.Match[str]) -> _Span:
    return value.span(value.lastindex or 0)


def _replace(text: str, edits: list[tuple[_Span, str]]) -> str:
    parts, at = [], 0
    for (start, end), replacement in edits:
        parts += [text[at:start], replacement]
        at = end
    return "".join(parts) + text[at:]
