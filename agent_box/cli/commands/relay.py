"""`agent-box relay`: carry the protocol over stdin and stdout."""

from __future__ import annotations

import sys

from agent_box.text.messages.typed_command import COMMAND_NEEDS_LINUX
from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace) -> int:
    if sys.platform == "win32":
        raise BoxError("invalid", COMMAND_NEEDS_LINUX(command="relay"))
    from agent_box.client.relay import relay
    from agent_box.core.settings.home import Home

    relay(Home())
    return 0
