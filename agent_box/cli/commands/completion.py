"""`agent-box completion`: Tab completion for bash and zsh.

The shell's script only hands the words back to this command, where argcomplete reads the real
parsers. So a saved script never goes stale.
"""

from __future__ import annotations

import argparse
import os
import shlex
from functools import partial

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
    *before, current = _words(args.after_dashes)
    for word in candidates(before, current):
        if word.startswith(current):
            print(word)
    return 0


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

    finder = CompletionFinder(
        build_parser(command),
        always_complete_options=False,
        append_space=False,
        default_completer=partial(_values, command),  # type: ignore[arg-type]
    )
    line = "".join(f"{shlex.quote(word)} " for word in rest)
    found: list[str] = []
    while match := finder.rl_complete(line + current, len(found)):
        found.append(match.removeprefix(line))
    return found


def _values(command: str, action: argparse.Action, **_: object) -> list[str]:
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
