"""The message of a task's commit, unless one is given: the first sentence of what it was asked."""

import re
import textwrap
from contextlib import suppress
from itertools import pairwise

import msgspec

from agent_box.core.settings.home import Home
from agent_box_protocol.objects import Task

from ..events.entries import log_path
from ..events.replay import stored_batches
from .checking import CARRY_ON

SUBJECT_CHARS = 250  # GitHub and GitLab take no longer title.

_MARKUP = re.compile(r"^(?:\s*(?:#+|[-*>]|\d+[.)])\s+)+")
# A stop inside code or after an abbreviation ends no sentence.
_PARTS = re.compile(
    r"`[^`]*`|\b(?:e\.g|i\.e|vs|etc|cf|approx|Mrs?|Dr)\.|\.{2,}"
    r"""|(?P<end>[.!?]+["')”]*(?=\s|$)(?!\s+[a-z])|[。！？])"""
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff\ud800-\udfff]")


def default_message(home: Home, task: Task) -> str:
    """After a landing, the next commit is named for the first follow-up since. It blocks."""
    landed = [it["worker"] or 0 for it in task["history"] if it["kind"] == "landed"]
    follow_ups = [it for it in task["workers"] if landed and it > landed[-1]]
    prompts = (_prompt_of(home, worker) for worker in (*follow_ups, task["id"]))
    sentences = (first_sentence(it) for it in prompts if it != CARRY_ON)
    return next(filter(None, sentences), None) or _as_message(task["title"])


def _prompt_of(home: Home, worker: int) -> str:
    """A task's title is cut short, and its log has the whole prompt."""
    with suppress(OSError, StopIteration, IndexError, msgspec.DecodeError):
        started = next(stored_batches(log_path(home, worker)))[0]
        return str(msgspec.json.decode(started.line).get("prompt", ""))
    return ""


def first_sentence(prompt: str) -> str:
    """Whole, and without its full stop. One that no title could hold goes on in the body."""
    lines = [it.strip() for it in _CONTROLS.sub("", prompt[:20_000]).splitlines()]
    while lines and not any(map(str.isalnum, lines[0])):
        del lines[0]
    text = _MARKUP.sub("", lines[0]) if lines else ""
    for before, line in pairwise(lines):
        # A line that was only wrapped is long, or is followed by a word in lower case.
        is_wrapped = line[:1].islower() or (len(before) >= 60 and line[:1].isalnum())
        if not is_wrapped or before.startswith("#") or re.match(r"\w+:|\d+[.)]\s", line):
            break
        text += f" {line}"
    ends = (it.end() for it in _PARTS.finditer(text) if it["end"])
    text = " ".join(text[: next(ends, len(text))].split())
    return _as_message(re.sub(r"(?<!\.)[.。:：]$", "", text))


def _as_message(sentence: str) -> str:
    if len(sentence) <= SUBJECT_CHARS:
        return sentence
    return f"{textwrap.wrap(sentence, 72)[0]}…\n\n{textwrap.fill(sentence, 72)}"
