"""The supervisor's messages, reworded for a model, whose controls are tools and their arguments.

A message names its cause first and its ways out afterwards, in the words of the command line. A
way out that has a tool or an argument is renamed, and one that has none is left to the user.
"""

import re

from agent_box_protocol.errors import BoxError

from ..core.settings.run_options import TABLE
from .options import is_offered

FOR_THE_USER = "If that has to change, ask the user."
BY_REASON = {
    "no_profile": "There is no profile yet, so no agent can be started. Ask the user to make one.",
    "several_profiles": "There are several profiles. Name one in `profile`: delegate_status "
    "lists them.",
    "closed": "That task is closed. Delegate a new one, or ask the user to reopen it.",
}

_TOOLS = {
    "run": "delegate",
    "continue": "delegate_continue",
    **dict.fromkeys(("status", "tasks", "files"), "delegate_status"),
    **dict.fromkeys(("done", "drop"), "delegate_close"),
    **{name: f"delegate_{name}" for name in ("wait", "cancel", "diff", "apply")},
}
_ARGUMENTS = {
    **{f"--{option.flag}": f"`{option.name}`" for option in TABLE if is_offered(option)},
    "--timeout": "`timeout_seconds`",
    "--cwd": "`cwd`",
    "--branch": "`branch`",
}
_OTHER_FLAGS = [
    *(f"--{prefix}{option.flag}" for option in TABLE for prefix in ("", "no-")),
    *("--env", "--explain", "--yes", "--keep-both", "--type", "--stat", "--last", "--unapplied"),
]
_FLAG = re.compile(rf"(?<![\w/-])(?:{'|'.join([*_ARGUMENTS, *_OTHER_FLAGS])})(?![\w-])")
_USERS_COMMAND = re.compile(r"(?:`|: )agent-box [a-z]")
_COMMAND = re.compile(rf"`(?:agent-box )?({'|'.join(_TOOLS)})\b([^`]*)`|(?<=: )agent-box (run).*")
_SENTENCE_END = re.compile(r"(?<=[.?]) +(?=[A-Z`-])")


def refusal(error: BoxError) -> str:
    return BY_REASON.get(error.data.get("reason", "")) or for_model(error.message)


def for_model(message: str) -> str:
    """Only the first line is agent-box's own. Any more are a program's output, and stay whole."""
    first, newline, output = message.partition("\n")
    cause, *ways_out = (_renamed(sentence) for sentence in _SENTENCE_END.split(first))
    kept = [way for way in ways_out if not (_FLAG.search(way) or _USERS_COMMAND.search(way))]
    if len(kept) < len(ways_out):
        kept.append(FOR_THE_USER)
    cause = _FLAG.sub(lambda flag: f"the setting {flag[0][2:]}", cause)
    return " ".join([cause, *kept]) + newline + output


def _renamed(sentence: str) -> str:
    def tool(command: re.Match[str]) -> str:
        flags = " and ".join(_FLAG.findall(command[2] or ""))
        return _TOOLS[command[1] or command[3]] + (f" with {flags}" if flags else "")

    return _FLAG.sub(lambda flag: _ARGUMENTS.get(flag[0], flag[0]), _COMMAND.sub(tool, sentence))
