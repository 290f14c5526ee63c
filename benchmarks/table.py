"""The rows of the results, and their Markdown."""

from typing import NamedTuple

HEAD = "| Measure | agent-box | Beside | Ratio | Target | Result |\n|---|---|---|---|---|---|"


class Row(NamedTuple):
    measure: str
    ours: str = ""
    beside: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def figure(value, unit):
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def compare(measure, ours, peer, theirs, *, unit="ms", at_most=None, at_least=None):
    """Our figure over theirs, judged if `at_most` or `at_least` bounds that ratio."""
    ratio = ours / theirs
    row = Row(measure, figure(ours, unit), f"{peer}: {figure(theirs, unit)}", f"{ratio:.3g}x")
    if at_least is not None:
        return row._replace(target=f"≥ {at_least:.3g}x", met=ratio >= at_least)
    if at_most is None:
        return row
    return row._replace(target=f"≤ {at_most:.3g}x", met=ratio <= at_most)


def section(name, seconds, rows):
    lines = [(f"**{name}** ({seconds:.0f} s)", *[""] * 5)]
    lines += [(*row[:-1], {True: "met", False: "**missed**", None: ""}[row.met]) for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
