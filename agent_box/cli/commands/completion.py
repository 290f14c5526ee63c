"""`agent-box completion`: Tab completion for bash and zsh.

The shell's script only hands the words back to this command, which reads the real parsers. So a
saved script never goes stale.
"""

from __future__ import annotations

import argparse
import os

from ...settings.home import Home
from ..main import COMMANDS, LINK_OPTIONS, build_parser

SCRIPTS = {
    "bash": """\
_agent_box() {
    local typed=("${COMP_WORDS[@]:1:COMP_CWORD}")
    mapfile -t COMPREPLY < <(agent-box completion bash -- "${typed[@]}" 2>/dev/null)
}
complete -o default -F _agent_box agent-box""",
    "zsh": """\
#compdef agent-box
_agent-box() {
    local -a found
    found=(${(f)"$(agent-box completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    compset -P '--[^=]#='
    if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _agent-box ]]; then _agent-box; else compdef _agent-box agent-box; fi""",
}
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
        print(SCRIPTS[args.shell])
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
    """What may follow `before`. Nothing leaves the shell to offer file names."""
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
    parser = build_parser(command)
    options = parser._option_string_actions
    places = parser._get_positional_actions()
    awaited = None
    for word in rest:
        if awaited or (word.startswith("-") and word not in options):
            awaited = None
        elif word in options:
            awaited = options[word] if options[word].nargs != 0 else None
        elif places and places[0].nargs not in (argparse.ZERO_OR_MORE, argparse.ONE_OR_MORE):
            del places[0]
    if not awaited and current.startswith("-"):
        return [name for name, action in options.items() if action.help != argparse.SUPPRESS]
    action = awaited or next(iter(places), None)
    return _values(command, action) if action else []


def _values(command: str, action: argparse.Action) -> list[str]:
    if action.choices:
        return list(action.choices)
    if action.dest == "type":
        from ...agents import AGENT_TYPES

        return list(AGENT_TYPES)
    names_a_profile = str(action.metavar).startswith("NAME") and command != "create"
    if names_a_profile or action.dest in ("profile", "copy_from"):
        folder = Home().profiles
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        # The shell would insert any other name unquoted.
        return [name for name in names if name.translate(dict.fromkeys(b"-_.")).isalnum()]
    return []
