"""`agent-box shell`: an interactive shell in a task's folder and sandbox."""

from __future__ import annotations

import os
import sys

from agent_box.text import cli_shell as words
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_id, env_values, task_env, worker_id
from ..arguments.run_flags import add_flags, given_options
from ..attending import KILLED, OPTIONS, follow, line_for
from ..connection import connect_early
from ..rendering.ending import print_after_visit
from ..rendering.output import note, paint, safe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable

    from agent_box_protocol.objects import SessionEvent

EXAMPLES = """\
examples:
  agent-box shell last
  agent-box shell 7 --allow-host docs.example.com

Your shell starts in the task's copy, with the task's home and network and without the agent's
login. A port that opens there is published on your localhost. When you leave, the changes are
applied or held, as a follow-up's are. Exit code: the shell's own."""

# The kernel hands out these ports to programs that ask for any, as test suites do by the hundred.
FIRST_PASSING_PORT = 32768


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add_id(parser)
    add_flags(parser, OPTIONS)


def run(args: Namespace) -> int:
    given = worker_id(args.id)
    if sys.platform == "win32":
        from ..through_wsl import hand_over

        return hand_over(args, [str(given)])
    from agent_box.core.settings.client_env import TERMINAL_NAMES

    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BoxError("invalid", words.NEEDS_TERMINAL(id=given))
    with connect_early(args, local=True) as client:
        task = client.task(given)
        terminal = {name: os.environ[name] for name in TERMINAL_NAMES if name in os.environ}
        env = terminal | task_env(task) | env_values(args.env)
        params = {"id": task["id"], "env": env, **given_options(args)}

        def show(event: SessionEvent) -> None:
            if event["kind"] == "started":
                _print_line(words.ENTERING(id=task["id"]), "dim")
            elif event["kind"] == "output":
                print(safe(event["text"]), end="", file=sys.stderr, flush=True)
            elif not _is_passing_port(event):
                _print_line(*line_for(event))

        code = _on_this_terminal(
            lambda path: follow(client.stream("task.shell", socket=path, **params), show)
        )
        if code is None:
            note(words.STOPPED(), "yellow")
        print_after_visit(task, client.task(task["id"]))
    return KILLED if code is None else code


def _on_this_terminal(attend: Callable[[str], int | None]) -> int | None:
    """`attend` gets the path of the socket that waits for the shell's terminal."""
    import signal
    from concurrent.futures import Future
    from threading import Thread

    from ..terminal_relay import receive_terminal, relay, terminal_socket

    result: Future[int | None] = Future()
    ended, ending = os.pipe()

    def run(path: str) -> None:
        try:
            result.set_result(attend(path))
        except Exception as error:
            result.set_exception(error)
        os.close(ending)

    for ending_signal in (signal.SIGTERM, signal.SIGHUP):  # The terminal is restored on the way.
        signal.signal(ending_signal, lambda number, _: sys.exit(128 + number))
    with terminal_socket() as listener:
        Thread(target=run, args=(os.fsdecode(listener.getsockname()),), daemon=True).start()
        inner = receive_terminal(listener, ended)
    if inner is not None:
        relay(inner, ended)
        os.close(inner)
    return result.result()


def _is_passing_port(event: SessionEvent) -> bool:
    return event["kind"] == "port" and FIRST_PASSING_PORT <= event["port"] == event["host_port"]


def _print_line(text: str, style: str) -> None:
    """The terminal may be in raw mode, where a line feed alone does not return the cursor."""
    lines = paint(safe(text), style, sys.stderr).replace("\n", "\r\n")
    print(lines, end="\r\n", file=sys.stderr, flush=True)
