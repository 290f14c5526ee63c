"""Reaching the supervisor that the command line names."""

from __future__ import annotations

import sys

from agent_box_protocol.messages import warnings_of

from ..client.blocking import Client
from ..core.settings.home import Home
from ..text import cli as words
from ..text.messages import for_terminal
from .rendering.output import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Iterator
    from typing import Any

    from agent_box_protocol.methods import Start
    from agent_box_protocol.objects import Worker

RECENT_WORKERS = 5


def is_remote(args: Namespace) -> bool:
    """Whether agent-box's state lies at the far end of a relay, not in this machine's home."""
    return bool(args.via) or sys.platform == "win32"


def connect(args: Namespace, start: Start = "always") -> Client:
    """Use as `with connect(args) as client: client.call(method, **params)`."""
    early: Client | None = vars(args).pop("early_client", None)
    return early or Client(via=args.via, start=start, by="cli", on_link=report_link)


def connect_early(args: Namespace, *, local: bool) -> Client:
    """A client that the next `connect` takes over, so that ssh asks for a password only once.

    With `local`, it reaches this machine's supervisor whatever `$AGENT_BOX_VIA` says.
    """
    client = Client(home=Home().root, by="cli") if local else connect(args)
    args.early_client = client
    return client


def report_link(trouble: str | None) -> None:
    note(link_line(trouble), "yellow")


def link_line(trouble: str | None) -> str:
    if not trouble:
        return words.LINK_BACK()
    return words.LINK_LOST(cause=for_terminal(trouble).rstrip(".。"))


def listing(client: Client, method: str, key: str, limit: int = 0, **params: Any) -> list[Any]:
    """The newest `limit` items under `key`, however many pages that takes; 0 is all."""
    items: list[Any] = []
    while True:
        page = client.call(method, **params, limit=min(limit - len(items), 500) if limit else 500)
        items += page[key]
        if not page["more"] or 0 < limit <= len(items):
            return items
        params["before"] = items[-1]["id"]


def recently_ended(client: Client) -> list[Worker]:
    return listing(client, "worker.list", "workers", RECENT_WORKERS, state="ended")


def chunks(client: Client, method: str, **params: Any) -> Iterator[bytes]:
    """The bytes of a file or a diff, a piece at a time. Its warnings are printed first."""
    from binascii import a2b_base64

    offset, more = 0, True
    while more:
        chunk = client.call(method, **params, offset=offset)
        if "warnings" in chunk:  # A diff has them, and a file does not.
            warn(warnings_of(chunk))
        data, more = a2b_base64(chunk["data"]), chunk["more"]
        offset += len(data)
        yield data


def warn(texts: list[str]) -> None:
    """Print warnings. Pass `warnings_of(answer)`, so that each is worded from its code."""
    sys.stdout.flush()
    for text in texts:
        note(words.WARNING(text=for_terminal(text)), "yellow")
