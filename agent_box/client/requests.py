"""The parts of the clients' methods that do no I/O, and so are written once for both."""

from __future__ import annotations

import os

from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from agent_box_protocol.objects import Check, Worker

MONTH_MS = 30 * 86_400_000


def path_params(id: int | str, paths: Sequence[str], **more: Any) -> dict[str, Any]:
    if isinstance(paths, str):  # A string would be read as one path for each of its letters.
        from ..text.messages.client_calls import PATHS_NOT_A_LIST

        raise BoxError("invalid", PATHS_NOT_A_LIST(given=repr(paths)))
    return {"id": id, "paths": [os.fspath(path) for path in paths] or None, **more}


def host_params(hosts: Sequence[str], *, remove: bool) -> dict[str, list[str]]:
    """A single name is one host, and not a host for each of its letters."""
    return {"remove" if remove else "add": [hosts] if isinstance(hosts, str) else [*hosts]}


def verdict_of(worker: Worker) -> Check:
    """`passed` is None if the check was stopped. Raises `BoxError` if it could not start."""
    check = worker["check"]
    if not check or (worker["state"] == "failed" and check["passed"] is None):
        from ..text.messages.client_calls import CHECK_GAVE_NO_VERDICT

        raise BoxError("sandbox", message_at(worker, "error") or CHECK_GAVE_NO_VERDICT())
    return check
