"""A list of changed files, with the lines added and removed."""

from __future__ import annotations

from agent_box.text import review as words
from agent_box.text.cli import MORE
from agent_box.text.display.results import changes_label
from agent_box.text.results import SHORT_VERDICTS

from .describe import file_name
from .output import one_line, width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import ChangeTotals, FileDiff

MARKS = {"added": "A", "changed": "M", "deleted": "D", "renamed": "R"}
MAX_ALIGNED_CELLS = 60


def diffstat_lines(files: list[FileDiff], totals: ChangeTotals) -> list[str]:
    """`files` may be only the first few. Ignored files are folded into the last line."""
    names = [one_line(_name(file)) for file in files]
    wide = min(max(map(width, names), default=0), MAX_ALIGNED_CELLS)
    lines = [
        f"{MARKS.get(file['change'], '?')} {name}{' ' * (wide - width(name))}  {_lines(file)}"
        for file, name in zip(files, names, strict=True)
    ]
    if totals["files"] > len(files):
        lines.append(MORE(count=totals["files"] - len(files)))
    ignored = words.IGNORED(count=totals["ignored"]) if totals["ignored"] else None
    return [*lines, " · ".join(filter(None, [changes_label(totals), ignored]))]


def _name(file: FileDiff) -> str:
    return " → ".join(file_name(path) for path in (file["old_path"], file["path"]) if path)


def _lines(file: FileDiff) -> str:
    lines = words.BINARY() if file["binary"] else f"+{file['added']} -{file['removed']}"
    return f"{lines}  {SHORT_VERDICTS['altered']()}" if file.get("altered") else lines
