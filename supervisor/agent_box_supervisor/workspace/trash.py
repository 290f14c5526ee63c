"""Removing a folder of agent-box's own so that a kill never leaves half of it in its place."""

import os
from contextlib import suppress

from agent_box.core.profiles.files import remove_tree
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError


def discard(home: Home, path: str) -> None:
    """It blocks. The folder is first renamed, because half a copy would look like deletions."""
    if not os.path.lexists(path):
        return
    os.makedirs(home.trash, 0o700, exist_ok=True)
    os.rename(path, moved := os.path.join(home.trash, os.urandom(8).hex()))
    remove_tree(moved)


def empty_trash(home: Home) -> None:
    """Finish the removals that a kill cut short. It blocks."""
    for name in os.listdir(home.trash):
        with suppress(BoxError):
            remove_tree(os.path.join(home.trash, name))
