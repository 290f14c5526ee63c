"""Removing a folder of agent-box's own so that a kill never leaves half of it in its place."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_box.core.profiles.files import remove_tree
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError

_being_removed: set[str] = set()
_STARTING = f"starting-{os.urandom(4).hex()}-"


def discard(home: Home, path: str) -> None:
    """It blocks. The folder is first renamed, because half a copy would look like deletions."""
    with discarding(home) as set_aside:
        set_aside(path)


@contextmanager
def discarding(home: Home) -> Iterator[Callable[[str | Path], None]]:
    """Yields how to move a path to the trash at once. The slow removal follows the block."""
    moved: list[str] = []

    def set_aside(path: str | Path) -> None:
        if os.path.lexists(path):
            os.makedirs(home.trash, 0o700, exist_ok=True)
            moved.append(os.path.join(home.trash, os.urandom(8).hex()))
            _being_removed.add(moved[-1])
            os.rename(path, moved[-1])

    try:
        yield set_aside
        for path in moved:
            remove_tree(path)
    finally:
        _being_removed.difference_update(moved)


def starting_place(home: Home) -> str:
    """A name for a folder that is about to be moved away. After a crash, it is a leftover."""
    return os.path.join(home.trash, _STARTING + os.urandom(8).hex())


def leftovers(home: Home) -> list[str]:
    """What a kill or a failure left in the trash."""
    paths = (str(it) for it in Path(home.trash).glob("*") if not it.name.startswith(_STARTING))
    return [path for path in paths if path not in _being_removed]


def empty_trash(home: Home) -> None:
    """Finish the removals that were cut short. It blocks."""
    for path in leftovers(home):
        with suppress(BoxError):
            remove_tree(path)
