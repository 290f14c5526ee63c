"""The files and folders that a request names."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from agent_box.core.host.paths import within
from agent_box.text.messages import review as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import as_text
from .entries import Changes, file_of, folders_above


@dataclass
class Selection:
    """With no `paths`, it selects everything."""

    paths: Sequence[str] = ()
    cwd: str | None = None  # where relative paths start, if it lies in one of `tops`
    tops: Sequence[str] = ()  # the user's folder, and the task's own

    def among(self, candidates: Iterable[bytes]) -> list[bytes]:
        wanted = set(map(self._relative, self.paths))
        return [path for path in candidates if not wanted or wanted & _spellings(path)]

    def names(self, path: bytes) -> bool:
        """Whether it names this very path, and not only a folder that holds it."""
        return as_text(path) in map(self._relative, self.paths)

    def of(self, changes: Changes) -> Changes:
        """The selected changes, and those to the folders that hold them."""
        chosen = {path: changes[path] for path in self.among(changes)}
        for folder in {folder for path in chosen for folder in folders_above(path)}:
            if (it := changes.get(folder)) and not (file_of(it.old) or file_of(it.new)):
                chosen[folder] = it
        return chosen

    def without(self, is_dropped: Callable[[bytes], bool]) -> "Selection":
        kept = [path for path in self.paths if not is_dropped(os.fsencode(self._relative(path)))]
        return replace(self, paths=kept)

    def refuse_unmatched(self, candidates: Collection[bytes]) -> None:
        """Raises `BoxError` if a named path selects none of `candidates`."""
        known = {it for path in candidates for it in _spellings(path)} if self.paths else ()
        for path in self.paths:
            if self._relative(path) not in known:
                raise BoxError("invalid", messages.NO_CHANGE_AT_PATH(path=path))

    def _relative(self, path: str) -> str:
        cwd = self.cwd and os.path.realpath(self.cwd)
        start = cwd if cwd and any(within(cwd, top) for top in self.tops) else self.tops[0]
        if path and "\0" not in path:
            parent, name = os.path.split(whole := os.path.normpath(os.path.join(start, path)))
            for spelling in (whole, os.path.join(os.path.realpath(parent), name)):
                for top in self.tops:
                    if within(spelling, top):
                        return os.path.relpath(spelling, top)
        raise BoxError("invalid", messages.PATH_IS_OUTSIDE(path=path, folder=self.tops[0]))


def _spellings(path: bytes) -> set[str]:
    """Each name that selects `path`."""
    return {".", as_text(path), *map(as_text, folders_above(path))}
