"""Which files that are in no commit come into a clone. It all blocks, and changes nothing."""

import os
from typing import NamedTuple

from .original import Original

# A folder that holds one of these files is an environment, whatever its name.
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
DEPENDENCIES = (
    *("node_modules", "bower_components", ".yarn/cache", ".yarn/unplugged"),
    *(".pnp.cjs", ".pnp.loader.mjs", ".yarn/install-state.gz"),
    *(".venv", "venv", ".tox", ".nox", ".pixi", "__pypackages__"),
    *("vendor", "vendor/bundle", "deps"),
)
# A folder below both limits is copied even where it could be mounted. A worker can remove or move
# a copy, and a workspace of many packages has many such folders, which hold only links.
SMALL_ENTRIES, SMALL_BYTES = 200, 256 * 1024


class Extras(NamedTuple):
    dependencies: list[str]
    included: list[str]  # by .worktreeinclude, or because git's hooks are there


class Uncommitted(NamedTuple):
    remove: list[str]
    copy: list[str]
    repositories: list[str]  # untracked folders with a `.git` of their own, which are left out


def ignored_extras(original: Original) -> Extras:
    found = (_dependency(original.folder, entry) for entry in original.ignored)
    dependencies = {*filter(None, found), *unignored_environments(original)}
    dependencies -= {path for path in dependencies if _below(path, dependencies)}
    ignored = {entry.rstrip("/") for entry in original.ignored}
    included = [
        path
        for path in original.wanted
        if (path in ignored or _below(path, ignored)) and not _below(path, dependencies)
    ]
    # Husky generates the folder that it names there, and git passes over a missing one in silence.
    hooks = os.path.normpath(dict(original.config).get("core.hookspath", "."))
    if not _below(hooks, dependencies):
        included += [path for path in ignored if path == hooks or _below(path, {hooks})]
    # Git lists a repository of its own as one name with a slash.
    return Extras(sorted(dependencies), sorted({it for it in included if not it.endswith("/")}))


def unignored_environments(original: Original) -> set[str]:
    """Before Python 3.13 a venv does not ignore itself, and many projects do not name it."""
    return {os.path.dirname(mark.removesuffix("/history")) for mark in original.marks} - {""}


def changed_paths(original: Original) -> list[str]:
    environments = unignored_environments(original)
    return [path for path in original.changed if not _below(path, environments)]


def uncommitted(original: Original) -> Uncommitted:
    def is_file(path: str) -> bool:
        whole = f"{original.folder}/{path}"
        reached = os.path.realpath(parent := os.path.dirname(whole)) == parent
        return reached and (os.path.islink(whole) or os.path.isfile(whole))

    changed = changed_paths(original)
    repositories = [path for path in changed if path.endswith("/")]
    copy = [path for path in (*changed, *original.unwatched) if is_file(path)]
    return Uncommitted(sorted({*changed, *copy} - {*repositories}), copy, repositories)


def is_large(folder: str) -> bool:
    """False also for a file, and for a link."""
    pending, entries, size = [folder], 0, 0
    if os.path.realpath(folder) != folder or not os.path.isdir(folder):
        return False
    while pending:
        try:
            with os.scandir(pending.pop()) as listing:
                for entry in listing:
                    entries += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if entries > SMALL_ENTRIES or size > SMALL_BYTES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
        except OSError:
            return True
    return False


def _dependency(folder: str, entry: str) -> str | None:
    """The dependency folder that an ignored entry is, or lies in."""
    path = entry.rstrip("/")
    # The pattern `node_modules/*` ignores what is in the folder, and not the folder itself.
    above, inside, _ = f"/{path}".partition("/node_modules/")
    if inside:
        return f"{above}/node_modules"[1:]
    named = any(f"/{path}".endswith(f"/{it}") for it in DEPENDENCIES)
    return path if named else _environment(folder, entry)


def _environment(folder: str, entry: str) -> str | None:
    """The environment that an entry of `git status` is, or is the mark of."""
    parent, name = os.path.split(entry.rstrip("/"))
    if name in ENVIRONMENT_MARKS:
        return parent or None
    marks = (f"{folder}/{entry}{mark}" for mark in ENVIRONMENT_MARKS)
    return entry[:-1] if entry.endswith("/") and any(map(os.path.lexists, marks)) else None


def _below(path: str, folders: set[str]) -> bool:
    """With a slash at its end, a folder counts as below itself."""
    while folders and (path := os.path.dirname(path).rstrip("/")):
        if path in folders:
            return True
    return False
