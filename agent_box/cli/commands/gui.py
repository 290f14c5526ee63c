"""`agent-box gui`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Closing the window stops no worker."


def run(args: Namespace) -> int:
    from agent_box.gui.app import show_window

    return show_window(args.via)
