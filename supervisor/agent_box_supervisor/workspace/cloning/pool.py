"""The pool: one copy of a project's history and LFS files, which all its clones borrow.

Workers see it read-only. It shares no file with the user's repository, so neither their `git gc`
nor a worker in their folder can take anything from a clone. It goes with its last clone.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from agent_box.core.profiles.files import locked, remove_tree
from agent_box.core.settings.home import Home

from ...process.scripts import ScriptRunner
from ..git_scripts import failure
from .original import Original, Project, script

_POOL = script("pool.sh")


def pool_of(home: Home, project: Project, head: str) -> str:
    # The length of a commit's name tells the hash function, and a pool holds only one kind.
    name = hashlib.sha256(os.fsencode(f"{len(head)} {project.common_dir}")).hexdigest()[:16]
    return os.path.join(_pools(home), name, "history")


def join(home: Home, pool: str, task: int) -> None:
    """Keep `pool` for as long as the folder of `task` is there. Blocks."""
    os.makedirs(_pools(home), 0o700, exist_ok=True)
    with locked(_pools(home)):
        os.makedirs(pool, exist_ok=True)
        _mark(pool, task).touch()
    drop_unused(home)


def leave(home: Home, pool: str, task: int) -> None:
    """For a task whose clone could not be made. Blocks."""
    _mark(pool, task).unlink(missing_ok=True)
    drop_unused(home)


def drop_unused(home: Home) -> None:
    """Blocks."""
    if not os.path.isdir(_pools(home)):
        return
    with locked(_pools(home)):
        for folder in Path(_pools(home)).iterdir():
            for mark in folder.glob("task-*"):
                if not os.path.isdir(home.worker(int(mark.name.removeprefix("task-")))):
                    mark.unlink()
            if not any(folder.glob("task-*")):
                # Half a pool must never pass for a whole one.
                with suppress(OSError):
                    folder = folder.rename(folder.with_suffix(".unused"))
                remove_tree(str(folder))


def tips(original: Original) -> list[str]:
    """The objects whose history a clone needs."""
    return sorted({original.head, *(ref.object for ref in original.refs)})


async def fill(
    scripts: ScriptRunner, pool: str, project: Project, original: Original, lists: str
) -> None:
    """`lists` is a folder with the file `tips`."""
    command = [*_POOL, original.folder, pool, f"{lists}/tips"]
    done = await scripts.run(command, cwd=pool, own_cwd=True, ro=[*project.readable, lists])
    if done.exit_code:
        raise failure(f"Could not clone {original.folder}", done.stderr)


def _mark(pool: str, task: int) -> Path:
    return Path(pool).with_name(f"task-{task}")


def _pools(home: Home) -> str:
    return os.path.join(home.root, "clones")
