"""Arithmetic on absolute, normalised paths. No I/O."""

import os
from collections.abc import Iterable, Iterator


def within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path == folder or folder == "/" or path.startswith(folder + "/")


def within_any(path: str, folders: Iterable[str]) -> bool:
    return any(within(path, folder) for folder in folders)


def parents(path: str) -> Iterator[str]:
    """The folders above `path`, nearest first, without `/`."""
    while path := path.rpartition("/")[0]:
        yield path


def prefix_in(top: str, folder: str) -> bytes:
    """What git, run in `top`, puts before the name of a file in `folder`: `src/`, or nothing."""
    return os.fsencode(f"{folder}/".removeprefix(f"{top}/"))
