"""How much space the removal of a folder gives back."""

import os
from collections import Counter
from contextlib import suppress


class DiskUsage:
    """A file with several hard links counts once, for the folder in which its last link is met."""

    def __init__(self) -> None:
        self._links_met: Counter[tuple[int, int]] = Counter()

    def of(self, top: str) -> int:
        """It blocks. `os.walk` would recurse, and so fail on a very deep folder."""
        total, folders = 0, [top]
        while folders:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(OSError):  # A running worker may have removed it.
                        info = entry.stat(follow_symlinks=False)
                        if is_folder := entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
                        if is_folder or self._is_last_link(info):
                            total += info.st_blocks * 512
        return total

    def _is_last_link(self, info: os.stat_result) -> bool:
        if info.st_nlink <= 1:
            return True
        self._links_met[info.st_dev, info.st_ino] += 1
        return self._links_met[info.st_dev, info.st_ino] == info.st_nlink
