"""The supervisor's errors and warnings, in the window's language and with its own controls."""

import re
from functools import cache

from agent_box.core.settings.run_options import TABLE
from agent_box.text import Phrase
from agent_box.text.old_sentences import SENTENCES
from agent_box.text.options import LABELS

_SENTENCE_END = re.compile(r"(?<=[.?]) +(?=[A-Z`#-])")
_COMMAND = re.compile(r"`(?:agent-box )?(?:[a-z]+)\b[^`]*`(?<!`\.git`)|(?<=: )agent-box [a-z].*")
_OPTIONS = {f"--{no}{option.flag}": option.name for option in TABLE for no in ("", "no-")}
_OTHER_FLAGS = ("--env", "--cwd", "--branch", "--keep-both", "--yes", "--type", "--explain")
_FLAG = re.compile(rf"(?<![\w/-])(?:{'|'.join([*_OPTIONS, *_OTHER_FLAGS])})(?![\w-])")


def for_window(message: str) -> str:
    """Only the first line is agent-box's own. Any more are a program's output, and stay whole.

    A sentence that the catalogue lacks stays English, or goes if it is advice for a terminal.
    """
    first, newline, output = message.partition("\n")
    kept = []
    for place, sentence in enumerate(_SENTENCE_END.split(first)):
        if (known := _translated(sentence)) is not None:
            kept.append(known)
        elif not place or not (
            _FLAG.search(sentence) or "agent-box" in "".join(_COMMAND.findall(sentence))
        ):
            kept.append(_FLAG.sub(_control, sentence))
    return " ".join(filter(None, kept)) + newline + output


def _translated(sentence: str) -> str | None:
    for pattern, phrase in _patterns():
        if found := pattern.fullmatch(sentence):
            return phrase(**found.groupdict())
    return None


@cache
def _patterns() -> list[tuple[re.Pattern[str], Phrase]]:
    def pattern(said: str) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(said)))

    return [(pattern(said), Phrase(en or said, zh)) for said, en, zh in SENTENCES]


def _control(flag: re.Match[str]) -> str:
    label = LABELS.get(_OPTIONS.get(flag[0], ""))
    return f"“{label()}”" if label else flag[0].lstrip("-")
