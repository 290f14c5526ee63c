"""Arithmetic on absolute, normalised paths. No I/O."""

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
