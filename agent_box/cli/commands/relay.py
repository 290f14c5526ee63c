"""`agent-box relay`"""

from __future__ import annotations

import sys

from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace) -> int:
    if sys.platform == "win32":
        raise BoxError("invalid", "The relay runs beside the supervisor. Run it inside WSL.")
    from agent_box.client.relay import relay
    from agent_box.core.settings.home import Home

    relay(Home())
    return 0
