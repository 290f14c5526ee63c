"""`agent-box completion`: Tab completion for bash and zsh.

The shell's script only hands the words back to this command, where argcomplete reads the real
parsers. So a saved script never goes stale.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
from contextlib import suppress
from itertools import count

from agent_box.core.settings.home import Home

from ..main import COMMANDS, LINK_OPTIONS, build_parser

SCRIPTS = {"bash": "completion.sh", "zsh": "completion.zsh"}
EXAMPLES = """\
examples:
  eval "$(agent-box completion bash)"    in ~/.bashrc
  eval "$(agent-box completion zsh)"     in ~/.zshrc, after compinit"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("shell", choices=SCRIPTS)
    parser.set_defaults(after_dashes=[])


def run(args: argparse.Namespace) -> int:
    if not args.after_dashes:
        folder = os.path.dirname(os.path.dirname(__file__))
        with open(os.path.join(folder, SCRIPTS[args.shell]), encoding="utf-8") as script:
            print(script.read(), end="")
        return 0
    *before, typed = _words(args.after_dashes)
    current = _unquoted(typed)
    for word in candidates(list(map(_unquoted, before)), current):
        if word.startswith(current):
            print(_for_bash(word, typed) if args.shell == "bash" else word)
    return 0


def _unquoted(word: str) -> str:
    """Both shells pass words as they were typed, and the last one's quote may still be open."""
    for closing in ("", "'", '"'):
        with suppress(ValueError):
            return " ".join(shlex.split(word + closing))
    return word


def _for_bash(word: str, typed: str) -> str:
    """Bash inserts a word as it is, in place of what follows the open quote or the last `:`."""
    if typed.startswith("'"):
        return word.replace("'", "'\\''")
    if typed.startswith('"'):
        return re.sub(r'([$`"\\])', r"\\\1", word).replace("!", '"\\!"')
    kept = re.sub(r"[^:=]*$", "", typed)
    return re.sub(r"([^\w./:,+-])", r"\\\1", word.removeprefix(_unquoted(kept)))


def _words(typed: list[str]) -> list[str]:
    """With `--net=x` as two words: zsh passes it as one, and bash as three."""
    words: list[str] = []
    glue = False
    for word in typed:
        if word == "=" and words and words[-1].startswith("--"):
            words.append("")
        elif words and (glue or word in ("=", ":")):
            words[-1] += word
        else:
            words += word.split("=", 1) if word.startswith("--") else [word]
        glue = word in ("=", ":")
    return words


def candidates(before: list[str], current: str) -> list[str]:
    """What may follow `before`. Given an empty list, the shell offers file names."""
    is_local = not (os.environ.get("AGENT_BOX_VIA") or set(before) & set(LINK_OPTIONS))
    while before and before[0] in LINK_OPTIONS:
        if len(before) == 1:
            return []
        before = before[2:]
    if not before:
        return ["--help", "--version", *LINK_OPTIONS] if current[:1] == "-" else list(COMMANDS)
    if before[0] == "profile" and len(before) > 1:
        before = before[1:]
    command, *rest = before
    if command not in COMMANDS or "--" in rest:
        return []
    # Imported only when Tab is pressed, because it would slow the start of every shell by half.
    from argcomplete import CompletionFinder

    # The values go round argcomplete, which would quote them in its own way.
    found: list[str] = []

    def add_values(
        action: argparse.Action, parsed_args: argparse.Namespace, **_: object
    ) -> list[str]:
        found.extend(_values(command, action))
        if is_local and not current.startswith("-"):
            found.extend(_values_of_tasks(command, action, parsed_args))
        return []

    finder = CompletionFinder(
        build_parser(command),
        always_complete_options=False,
        append_space=False,
        default_completer=add_values,  # type: ignore[arg-type]
    )
    line = "".join(f"{shlex.quote(word)} " for word in rest)
    for number in count():
        if not (match := finder.rl_complete(line + "-" * current.startswith("-"), number)):
            break
        found.append(match.removeprefix(line))
    return found


def _values_of_tasks(command: str, action: argparse.Action, args: argparse.Namespace) -> list[str]:
    from .. import task_words

    task = getattr(args, "id", None)
    if action.dest == "ids" or (action.dest == "id" and not task):
        return task_words.numbers(command)
    if task and action.dest == "comment":
        return [f"{path}:" for path in task_words.changed_paths(task, from_here=True)]
    if task and action.dest in ("paths", "path"):
        return task_words.changed_paths(task, from_here=action.dest == "paths")
    return []


def _values(command: str, action: argparse.Action) -> list[str]:
    """The values of an argument that has no fixed choices."""
    if action.dest == "type":
        from agent_box.core.agents import AGENT_TYPES

        return list(AGENT_TYPES)
    names_a_profile = str(action.metavar).startswith("NAME") and command != "create"
    if names_a_profile or action.dest in ("profile", "copy_from"):
        folder = Home().profiles
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        # The shell would insert any other name unquoted.
        return [name for name in names if name.translate(dict.fromkeys(b"-_.")).isalnum()]
    return []
