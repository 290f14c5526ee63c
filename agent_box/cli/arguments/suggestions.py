"""What to offer for a word that is no command. No suggestion is better than a wrong one."""

from collections.abc import Collection
from difflib import get_close_matches

from agent_box_protocol.errors import BoxError

from ...text.messages import typed_command as messages

# The words that people bring from git, docker and the shell, by the commands that do their job.
_FAMILIAR_WORDS = {
    ("apply",): "merge accept keep pull cherry-pick am",
    ("land", "apply ID --branch NAME"): "commit",
    ("land ID --push",): "push",
    ("land ID --pr",): "pr mr ship",
    ("apply ID --branch NAME",): "branch",
    ("undo",): "revert reset restore rollback unapply",
    ("continue ID --sync",): "rebase sync",
    ("logs",): "tail output",
    ("logs", "tasks"): "log",
    ("logs ID -f", "open"): "attach",
    ("status",): "ps jobs inspect describe",
    ("status -w",): "top watch events",
    ("status", "usage"): "stats",
    ("tasks", "list"): "ls",
    ("tasks --all", "sessions"): "history reflog",
    ("cancel",): "kill stop abort terminate",
    ("drop", "delete"): "rm remove del",
    ("drop",): "discard reject abandon",
    ("done",): "close finish",
    ("run",): "start new spawn",
    ("run --worktree",): "clone worktree",
    ("continue",): "resume restart retry rerun",
    ("prune",): "gc clean cleanup purge",
    ("shell", "exec"): "sh bash",
    ("files",): "cat cp",
    ("list",): "profiles images",
    ("create NAME",): "init",
    ("doctor",): "info fsck",
    ("shutdown",): "down quit exit",
    ("--version",): "version",
    # Nothing here does what these do, however much one of them may look like a command.
    (): "add build checkout config fetch logout pause push rename stash switch tag unpause",
}
_MEANT = {word: meant for meant, words in _FAMILIAR_WORDS.items() for word in words.split()}
_LEAST_SIMILARITY = 0.8


def suggestions(word: str, commands: Collection[str]) -> tuple[str, ...]:
    """At most two commands that `word` may stand for."""
    word = word.lower()
    if word in _MEANT:
        return _MEANT[word]
    # A typing mistake seldom hits the first letter, and often swaps two others.
    alike = [command for command in commands if command[:1] == word[:1]]
    swapped = [command for command in alike if sorted(command) == sorted(word)]
    return tuple(swapped[:1] or get_close_matches(word, alike, 1, _LEAST_SIMILARITY))


def unknown_command(word: str, commands: Collection[str]) -> BoxError:
    if word == "dsh":
        return BoxError("invalid", messages.DSH_IS_NOT_INTERACTIVE())
    match suggestions(word, commands):
        case (command,):
            message = messages.UNKNOWN_COMMAND_LIKE(word=repr(word), command=command)
        case (first, second):
            message = messages.UNKNOWN_COMMAND_LIKE_TWO(word=repr(word), first=first, second=second)
        case _:
            message = messages.UNKNOWN_COMMAND(word=repr(word))
    return BoxError("invalid", message)
