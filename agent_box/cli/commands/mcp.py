"""`agent-box mcp`: let another agent delegate."""

from __future__ import annotations

from agent_box.text import cli_errors as errors
from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

EXAMPLES = """\
examples:
  claude mcp add agent-box -- agent-box mcp
  codex mcp add agent-box -- agent-box mcp
  agent-box mcp --dir ~/src/app --dir ~/src/site --profile cheap"""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("--dir", action="append", help="where workers may work; repeatable (default: here)")
    add(
        "-p",
        "--profile",
        action="append",
        help="allow only this profile; repeatable, and the first is the model's default",
    )


def run(args: Namespace) -> int:
    from functools import partial
    from importlib.util import find_spec

    if not find_spec("mcp"):
        raise BoxError("invalid", errors.MCP_EXTRA_MISSING())
    import anyio

    from agent_box.client import AsyncClient
    from agent_box.mcp.server import serve

    connect = partial(AsyncClient, via=args.via, by="mcp")
    anyio.run(serve, connect, args.dir or ["."], args.profile or [])
    return 0
