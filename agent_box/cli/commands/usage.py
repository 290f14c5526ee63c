"""`agent-box usage`: what agents have spent."""

from __future__ import annotations

import sys

from agent_box.text import usage as words
from agent_box.text.display.results import cost_label

from ..arguments.options import add_json, since_ms
from ..connection import connect
from ..rendering.describe import number
from ..rendering.output import columns, is_terminal, note, print_json, print_table, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace

    from agent_box_protocol.usage import UsageRow

BAR_CELLS = 24
EXAMPLES = """\
examples:
  agent-box usage --since 7d --by day
  agent-box usage --by model --json

A cost is an estimate. Only the gateway tells models apart. `prune` leaves these figures alone."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    add = parser.add_argument
    add("--since", metavar="TIME", help="only workers that started within this long, such as 7d")
    add("--by", choices=tuple(words.KEYS), default="profile", help="one row for each of these")
    add_json(parser)


def run(args: Namespace) -> int:
    since = since_ms(args.since)
    with connect(args) as client:
        rows: list[UsageRow] = client.call("usage.list", by=args.by, since_ms=since)["rows"]
    if args.json:
        print_json(rows)
        return 0
    if not rows:
        say(words.NOTHING())
        return 0
    headers = [words.KEYS[args.by](), *(header() for header in words.HEADERS)]
    cells = [_cells(row) for row in rows]
    if is_terminal(sys.stdout) and (columns(sys.stdout) or 80) >= 80:
        tokens = [(row["input_tokens"] or 0) + (row["output_tokens"] or 0) for row in rows]
        headers.append("")
        for line, count in zip(cells, tokens, strict=True):
            line.append(_bar(count / (max(tokens) or 1)))
    print_table(headers, cells, [{len(words.HEADERS) + 1: "cyan"}] * len(rows))
    if any(row["partial"] for row in rows):
        sys.stdout.flush()
        note(words.AT_LEAST(), "dim")
    return 0


def _cells(row: UsageRow) -> list[object]:
    def figure(key: str, text: str | None) -> str | None:
        return f"≥{text}" if text and key in row["partial"] else text

    tokens_in, tokens_out = (
        None if it is None else number(it) for it in (row["input_tokens"], row["output_tokens"])
    )
    return [
        row["key"],
        row["workers"],
        row["unknown"],
        figure("input_tokens", tokens_in),
        figure("output_tokens", tokens_out),
        figure("cost_usd", cost_label(row["cost_usd"])),
    ]


def _bar(share: float) -> str:
    whole, eighths = divmod(max(round(share * BAR_CELLS * 8), share > 0), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
