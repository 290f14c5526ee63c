from __future__ import annotations

import re

from agent_box.text import cli_errors as errors
from agent_box.text import profiles as words
from agent_box.text.tasks import UNKNOWN
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_json, count, worker_id
from ..connection import connect, is_remote, listing
from ..rendering.messages import note_warning
from ..rendering.output import print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from typing import Any

    from agent_box_protocol.objects import Session

_COLUMNS = ("id", "profile", "agent", "mode", "started", "exit", "directory")


def configure(parser: ArgumentParser) -> None:
    add_json(parser)
    add = parser.add_argument
    add("--active", action="store_true", help="only those that have not ended")
    add("--limit", type=count, default=50, metavar="N", help="the newest N (50); 0 is all")
    change = parser.add_mutually_exclusive_group().add_argument
    change("--cleanup", action="store_true", help="close those whose process is gone; say how many")
    change("--exit", nargs=2, metavar=("ID", "CODE"), help="record that a session has ended")


def run(args: Namespace) -> int:
    ending = (_session_id(args.exit[0]), _exit_code(args.exit[1])) if args.exit else None
    result = (_through_relay if is_remote(args) else _here)(args, ending)
    if args.json or args.cleanup:
        print_json(result)
    elif ending:
        say(result)
    elif result:
        print_table([words.HEADERS[key]() for key in _COLUMNS], map(_row, result))
    else:
        say(words.NO_ACTIVE_SESSIONS() if args.active else words.NO_SESSIONS())
    return 0


def _here(args: Namespace, ending: tuple[int, int] | None) -> Any:
    from agent_box.core import database
    from agent_box.core.settings.home import Home

    home = Home()
    with database.opened(home, note_warning) as db:
        if args.cleanup:
            return database.cleanup(db, home)
        if ending:
            database.record_exit(db, home, *ending)
            return "ok"
        return database.list_sessions(db, home, active=args.active, limit=args.limit)


def _through_relay(args: Namespace, ending: tuple[int, int] | None) -> Any:
    with connect(args) as client:
        if args.cleanup:
            return client.call("session.cleanup")["cleaned"]
        if ending:
            client.call("session.exit", id=ending[0], exit_code=ending[1])
            return "ok"
        return listing(client, "session.list", "sessions", args.limit, active=args.active)


def _session_id(text: str) -> int:
    if isinstance(number := worker_id(text), str):
        raise BoxError("invalid", errors.SESSION_NUMBER_MISSING())
    return number


def _exit_code(text: str) -> int:
    if not re.fullmatch("-?[0-9]{1,10}", text) or abs(int(text)) > 2**32:
        raise BoxError("invalid", errors.NOT_AN_EXIT_CODE(text=text))
    return int(text)


def _row(session: Session) -> list[object]:
    mode, code = session["mode"], session["exit_code"]
    if session["exited_at"] is None:
        ending: object = words.ACTIVE()
    else:
        ending = {None: UNKNOWN(), -1: words.VANISHED()}.get(code, code)
    return [
        f"#{session['id']}",
        session["profile"],
        session["agent_type"],
        words.MODES[mode]() if mode in words.MODES else mode,
        session["launched_at"],
        ending,
        session["cwd"],
    ]
