"""Finds the command, builds only its parser, and turns errors into exit codes."""

from __future__ import annotations

import gc
import io
import os
import sys

from agent_box_protocol.errors import BoxError

from .. import __version__
from ..text.messages import for_terminal
from .arguments.parser import Parser
from .rendering.output import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from types import ModuleType

# command: (its module in `commands`, what it does)
COMMANDS = {
    "run": ("run", "run an agent on a prompt, or any command, in a sandbox"),
    "batch": ("batch", "run the jobs of a file, each as soon as a slot is free"),
    "status": ("status", "show what is running, or the story of one task"),
    "cancel": ("cancel", "stop workers, with every process they started"),
    "logs": ("logs", "print a worker's output or steps"),
    "wait": ("wait", "wait for workers to end and print their reports"),
    "files": ("files", "list the files a worker changed, or print one"),
    "tasks": ("tasks", "list tasks: how each ended, what it changed and what it cost"),
    "inbox": ("inbox", "list the results that nobody has read"),
    "continue": ("continue", "start a follow-up in the same conversation"),
    "exec": ("exec", "run a plain command in a task's folder and sandbox"),
    "shell": ("shell", "open your shell in a task's folder and sandbox"),
    "preview": ("preview", "run a server on a throwaway copy of a task, and print its URL"),
    "open": ("open", "take a task's conversation over, by hand"),
    "allow": ("allow", "let this project's workers reach more hosts, at once; or list those"),
    "reopen": ("reopen", "open closed tasks again"),
    "done": ("done", "close tasks as done"),
    "drop": ("drop", "close tasks as dropped"),
    "diff": ("diff", "show what a task changed"),
    "check": ("check", "judge a task's files as they are now, with no agent"),
    "apply": ("apply", "bring a task's changes into your folder, or onto a branch"),
    "land": ("land", "check a task against its branch and commit it; push it, or open a PR"),
    "undo": ("undo", "take a task's changes out of your folder"),
    "rewind": ("rewind", "take a task back to where one of its workers left it"),
    "compare": ("compare", "show tasks side by side: check, changes, time and cost"),
    "usage": ("usage", "show the tokens and money that agents have spent"),
    "prune": ("prune", "show what holds disk space, and free old, closed tasks"),
    "create": ("create", "create a profile"),
    "list": ("list", "list profiles"),
    "show": ("show", "show a profile"),
    "edit": ("edit", "change a profile"),
    "delete": ("delete", "delete a profile"),
    "profile": ("profile", "the same five: profile create|list|show|edit|delete"),
    "login": ("login", "log a profile in to its agent's account"),
    "launch": ("launch", "use a profile's agent by hand, in a sandbox"),
    "cc": ("launch", "launch a Claude Code profile"),
    "claude": ("launch", "the same as cc"),
    "codex": ("launch", "launch a Codex profile"),
    "opencode": ("launch", "launch an OpenCode profile"),
    "hermes": ("launch", "launch a Hermes profile"),
    "sessions": ("sessions", "show the history of workers and launches"),
    "serve": ("serve", "run the supervisor in the foreground"),
    "shutdown": ("shutdown", "stop the supervisor, and its workers with it"),
    "service": ("service", "run the supervisor as a systemd user service"),
    "doctor": ("doctor", "check this machine and say how to fix what is wrong"),
    "relay": ("relay", "carry the protocol over stdin and stdout, for --via"),
    "mcp": ("mcp", "let another agent delegate, as an MCP server on stdio"),
    "gui": ("gui", "open the window"),
    "completion": ("completion", "print a shell's completion script"),
}
# These modules act on this machine itself, never through a relay.
LOCAL_ONLY = ("launch", "open", "shell", "login", "serve", "service", "relay", "completion")
LINK_OPTIONS = ("--via", "--distro") if sys.platform == "win32" else ("--via",)

EXIT_CODES = {
    "invalid": 2,
    "not_found": 2,
    "unreachable": 69,
    # Both of these pass with time, which is what 75 means in sysexits.h.
    "busy": 75,
    "still_running": 75,
    # As with `docker run`, `env` and `timeout`: the wrapper failed, and not the command.
    "sandbox": 125,
}
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: list[str] | None = None) -> int:
    # Collecting what the imports made, as they run and again at exit, is a tenth of a command.
    gc.set_threshold(20_000)
    try:
        code = run(sys.argv[1:] if argv is None else argv)
    finally:
        gc.freeze()
    # With no thread and no exit handler, Python's own ending only frees memory, which takes 1 ms.
    if code == 0 and argv is None and not sys.modules.keys() & {"atexit", "threading"}:
        sys.stderr.flush()
        os._exit(0)
    return code


def run(argv: list[str]) -> int:
    # A stream that was closed, as by `>&-`, is None. In this order each gets its own number back.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        args = parse(argv)
        code = run_command(args)
        sys.stdout.flush()
    except BoxError as error:
        note(f"agent-box: {for_terminal(error.message)}")
        return exit_code(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        # Python flushes both streams again as it exits, and would complain of what is left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            os.dup2(1, 2)
            return PIPE_CLOSED
        note(f"agent-box: {error}")
        return 1
    return code


def run_command(args: Namespace) -> int:
    try:
        # On Windows a local command is handed to WSL, where `last` is settled.
        is_local = COMMANDS[args.command][0] in LOCAL_ONLY
        if _names_last(args) and not (is_local and sys.platform == "win32"):
            from .connection import connect_early
            from .last import replace_last

            replace_last(args, connect_early(args, local=is_local))
        code: int = command_module(args.command).run(args)
    except (AttributeError, LookupError, TypeError, ValueError):
        # These are bugs, unless an answer came from another build and so has another shape.
        from ..client.upgrade import OtherBuild

        if OtherBuild.latest:
            raise OtherBuild.latest.unreadable_answer() from None
        raise
    return code


def _names_last(args: Namespace) -> bool:
    ids = getattr(args, "ids", None) or [getattr(args, "id", None)]
    if args.command == "continue" and args.id is None:
        ids = args.after_dashes[:1]
    return any(str(text).lower() == "last" for text in ids)


def exit_code(error: BoxError) -> int:
    return 127 if "program" in error.data else EXIT_CODES.get(error.kind, 1)


def command_module(command: str) -> ModuleType:
    return __import__(f"agent_box.cli.commands.{COMMANDS[command][0]}", fromlist=["run"])


def build_parser(command: str) -> Parser:
    module, summary = COMMANDS[command]
    parser = Parser(prog=f"agent-box {command}", description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(command=command, via=None, distro=None)
    command_module(command).configure(parser)
    if module not in LOCAL_ONLY:
        add_link_options(parser)
    return parser


def add_link_options(parser: Parser) -> None:
    parser.add_argument(
        "--via",
        metavar="COMMAND",
        help="reach the supervisor through a relay, such as 'ssh box agent-box relay' "
        "(default: $AGENT_BOX_VIA)",
    )
    if sys.platform == "win32":
        parser.add_argument("--distro", help="the WSL distribution (default: $AGENT_BOX_DISTRO)")


def parse(argv: list[str]) -> Namespace:
    at = 0
    while at < len(argv) and argv[at].partition("=")[0] in LINK_OPTIONS:
        at += 1 if "=" in argv[at] else 2
    command = argv[at] if at < len(argv) else None
    if command not in COMMANDS:
        raise SystemExit(without_command(argv, command))
    parser = build_parser(command)
    local = COMMANDS[command][0] in LOCAL_ONLY
    if local and at:
        parser.error(f"this command acts on this machine only, so it takes no {argv[0]}")
    args = parser.parse_command([*argv[:at], *argv[at + 1 :]])
    if not local:
        args.via = args.via or os.environ.get("AGENT_BOX_VIA") or None
    if args.distro:
        os.environ["AGENT_BOX_DISTRO"] = args.distro
    args.distro = os.environ.get("AGENT_BOX_DISTRO") or None
    return args


def without_command(argv: list[str], word: str | None) -> int:
    """Answers `--help` and `--version`, and refuses the rest."""
    from .arguments.overview import EXAMPLES, overview

    parser = Parser(
        prog="agent-box",
        usage="agent-box [--via COMMAND] COMMAND ...",
        description=overview({name: summary for name, (_, summary) in COMMANDS.items()}),
        epilog=EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"agent-box {__version__}")
    add_link_options(parser)
    if word == "help" and argv[-1] in COMMANDS:
        parser = build_parser(argv[-1])
    elif word not in (None, "help") and not word.startswith("-"):
        from .arguments.suggestions import unknown_command

        raise unknown_command(word, COMMANDS)
    elif word != "help":
        parser.parse_args(argv)
    parser.print_help(sys.stdout if word else sys.stderr)
    return 0 if word else 2
