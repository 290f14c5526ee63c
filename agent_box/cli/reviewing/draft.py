"""A review on the disk, from before the editor opens until the agent has done with it."""

import codecs
import hashlib
from pathlib import Path

from agent_box.core.settings.home import Home
from agent_box.text import cli_review as words

from ..rendering.output import note
from .sheet import Remark, remarks_in


class Draft:
    def __init__(self, task: int, via: str | None) -> None:
        # Supervisors behind relays number their tasks each for itself.
        relay = f"-{hashlib.sha256(via.encode(errors='replace')).hexdigest()[:8]}" if via else ""
        self.path = Path(Home().root, "reviews", f"{task}{relay}.diff")
        self._shown = self.path.with_suffix(".shown")

    def prepare(self, sheet: str) -> None:
        """Write the file to edit. What was typed into an earlier one stays in it."""
        earlier = self.remarks()
        if earlier and self._read(self._shown) == sheet:
            note(words.DRAFT_REOPENED(), "dim")
            return
        if earlier:
            note(words.DRAFT_CARRIED_OVER(), "yellow")
        Home().ensure()
        self.path.parent.mkdir(0o700, exist_ok=True)
        # In this order, a crash between the two loses nothing that was typed.
        _write(self.path, "".join(f"{it.as_text()}\n\n" for it in earlier) + sheet)
        _write(self._shown, sheet)

    def remarks(self) -> list[Remark]:
        return remarks_in(self._read(self._shown), self._read(self.path))

    def remove(self) -> None:
        for path in (self.path, self._shown):
            path.unlink(missing_ok=True)

    @staticmethod
    def _read(path: Path) -> str:
        data = path.read_bytes() if path.exists() else b""
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")


def _write(path: Path, text: str) -> None:
    (new := path.with_suffix(".new")).write_bytes(text.encode())
    new.replace(path)
