"""Hands an own folder that a command left untouched to the next command that needs the same one.

Making and clearing its mount points on a disk would otherwise slow every quick command down.
Everything here blocks.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from . import own_folder
from .mount_points import MARK_NS
from .plan import HOME, TMP, Furnishing

_spare: dict[str, "NewFolder"] = {}  # at most one in each folder


@dataclass
class NewFolder:
    """The own folder of a task that has no number yet, and so has never run."""

    path: str
    homes: Sequence[str]
    items: Sequence[Furnishing]
    _stamps: Sequence[tuple[int, int, int]] = ()

    def furnish(self) -> None:
        """Raises `BoxError`."""
        spare = _spare.pop(os.path.dirname(self.path), None)
        if spare and (spare.homes, spare.items) == (self.homes, self.items):
            with suppress(OSError):
                os.rename(spare.path, self.path)
                self._stamps = spare._stamps
                return
        if spare:
            own_folder.clear(spare.path)
        own_folder.furnish(self.path, self.homes, self.items)
        with suppress(OSError):
            # With an old time, a write shows even if it comes within the same tick of the clock.
            for path in self._paths(self.path):
                os.utime(path, ns=(MARK_NS, MARK_NS), follow_symlinks=False)
            self._stamps = self._stamps_at(self.path)

    def take_back(self, folder: str) -> bool:
        """Keep the folder, which is now at `folder`, if nothing in it has changed."""
        with suppress(OSError):
            if os.path.dirname(self.path) not in _spare and self._stamps_at(folder) == self._stamps:
                os.rename(folder, self.path)
                _spare[os.path.dirname(self.path)] = self
                return True
        return False

    def _paths(self, folder: str) -> list[str]:
        return [f"{folder}/{path}" for path in (HOME, TMP, *(it.path for it in self.items))]

    def _stamps_at(self, folder: str) -> list[tuple[int, int, int]]:
        return [
            (it.st_ino, it.st_mtime_ns, it.st_ctime_ns) for it in map(os.lstat, self._paths(folder))
        ]
