"""Sums of what agents' workers spent, from their rows, which `prune` leaves alone."""

import json
import sqlite3
from collections.abc import Iterator

from agent_box.core.database.schema import timestamp
from agent_box_protocol.usage import UsageBy, UsageRow, tokens

from .records import Db

FIGURES = ("input_tokens", "output_tokens", "cost_usd")
ROWS_PER_FETCH = 500

_KEYS = {
    "profile": "s.profile",
    "day": "date(s.launched_at, 'localtime')",
    "model": "json_extract(w.facts, '$.meter.models')",
    # A scratch folder belongs to no project.
    "project": """coalesce(
        json_extract(t.setup, '$.project'), json_extract(t.setup, '$.repository'),
        CASE WHEN json_extract(t.setup, '$.workspace') = 'scratch'
            OR json_extract(t.setup, '$.own_cwd') THEN NULL
        ELSE json_extract(t.setup, '$.cwd') END)""",
}
# A plain command spends no quota unless the gateway saw it do so.
_WORKERS = """
    SELECT {key} AS key, w.input_tokens, w.output_tokens, w.cost_usd,
           json_extract(w.facts, '$.meter.complete') AS complete
    FROM workers w JOIN sessions s USING (id) JOIN tasks t ON t.id = w.task
    WHERE (s.agent_type != 'command' OR json_extract(w.facts, '$.meter.requests') > 0)
        AND s.launched_at >= ?
"""


async def list_usage(db: Db, by: UsageBy, since_ms: int | None) -> list[UsageRow]:
    """Days come in their order, and any other rows with the most tokens first."""
    earliest = "" if since_ms is None else timestamp(ago_ms=since_ms)
    rows: dict[str | None, UsageRow] = {}
    async with db.cursor() as cursor:
        await cursor.execute(_WORKERS.format(key=_KEYS[by]), (earliest,))
        while workers := await cursor.fetchmany(ROWS_PER_FETCH):
            for worker in workers:
                _add_worker(rows, worker, by)
    for row in rows.values():
        row["partial"] = [n for n in FIGURES if n in row["partial"] and row.get(n) is not None]
    if by == "day":
        return sorted(rows.values(), key=lambda row: row["key"] or "")
    return sorted(rows.values(), key=lambda row: (-tokens(row), row["key"] or ""))


def _add_worker(rows: dict[str | None, UsageRow], worker: sqlite3.Row, by: UsageBy) -> None:
    for key, figures in _shares(worker, by):
        row = rows.setdefault(key, _empty(key))
        row["workers"] += 1
        row["unknown"] += not any(figure is not None for figure in figures.values())
        for name, figure in figures.items():
            if figure is not None:
                row[name] = round((row[name] or 0) + figure, 9)  # type: ignore[literal-required]
            if (figure is None or worker["complete"] == 0) and name not in row["partial"]:
                row["partial"].append(name)


def _shares(
    worker: sqlite3.Row, by: UsageBy
) -> Iterator[tuple[str | None, dict[str, float | None]]]:
    """Each key that a worker counts under, with its figures there."""
    models = json.loads(worker["key"] or "[]") if by == "model" else []
    for model in models:
        yield model["model"], {name: model[name] for name in FIGURES}
    if not models:
        yield None if by == "model" else worker["key"], {name: worker[name] for name in FIGURES}


def _empty(key: str | None) -> UsageRow:
    return {
        "key": key,
        "workers": 0,
        "input_tokens": None,
        "output_tokens": None,
        "cost_usd": None,
        "unknown": 0,
        "partial": [],
    }
