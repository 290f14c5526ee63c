"""Brings a worker's changes into the user's working tree, whole or not at all.

Each file is merged three ways, using only the store (see `clone`). The user's `.git` is neither
read nor written. The store remembers the tree that was last applied, so that a second apply brings
only what is new.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import anyio
from anyio.to_thread import run_sync

from agent_box.sandbox.paths import parents
from agent_box.settings.home import storage_error
from agent_box_protocol.errors import BoxError

from ..process.scripts import ScriptResult, ScriptRunner
from .git_scripts import failure, git_script
from .reading import as_text

MAX_NAMED = 20


class Entry(NamedTuple):
    mode: str
    blob: str


class Versions(NamedTuple):
    """One file: as the user has it, as the worker's change starts from, and as that leaves it."""

    yours: Entry
    start: Entry
    theirs: Entry


ABSENT = Entry("000000", "0" * 40)

_LOOK = git_script("present.sh", "look.sh")
_MERGE = git_script("merge.sh")
_WRITE = git_script("write.sh")


async def apply(dest: str, repository: str, scripts: ScriptRunner) -> list[str]:
    """The paths written or removed; none if the worker changed nothing. Call it one at a time.

    Raises `BoxError`: `conflict`, with the `files` in the way, also if all is applied already.
    Once it has begun to write, it is not cancelled.
    """
    store = Path(dest).with_name("store")
    if not await run_sync(_is_real_folder, repository):
        raise BoxError("not_found", f"{repository} is no longer there. `diff` gives the patch.")
    look = [*_LOOK, dest, repository]
    _check(await scripts.run(look, cwd=str(store.parent), own_cwd=True, ro=[repository]))
    try:
        files = await run_sync(_read_versions, store)
        if not files:
            return []
        merged = await _merge_texts(files.values(), store, scripts)
        writes = await run_sync(_decide, files, merged, repository)
        lines = (f"{mode} {blob}\t{path}\0" for path, (mode, blob) in writes.items())
        await anyio.Path(store, "writes").write_bytes(os.fsencode("".join(lines)))
    except OSError as error:
        raise storage_error(str(store), error) from None
    with anyio.CancelScope(shield=True):
        done = await scripts.run(
            [*_WRITE, repository], cwd=str(store), own_cwd=True, rw=[repository]
        )
    if done.exit_code not in (0, 1, 128):
        raise failure(f"Applying was cut short, so check the files in {repository}", done.stderr)
    _check(done)
    return [as_text(path) for path in sorted(writes)]


def _check(done: ScriptResult) -> None:
    if done.exit_code:
        raise failure("Nothing was applied", done.stderr)


def _is_real_folder(path: str) -> bool:
    return os.path.realpath(path) == path and os.path.isdir(path)


def _read_versions(store: Path) -> dict[str, Versions]:
    def records(name: str) -> list[str]:
        return os.fsdecode((store / name).read_bytes()).split("\0")[:-1]

    def changes(name: str) -> Iterator[tuple[str, tuple[Entry, Entry]]]:
        fields = records(name)
        for info, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = info[1:].split()
            yield path, (Entry(old_mode, old), Entry(new_mode, new))

    found = (record.split("\t", 1) for record in records("found"))
    present = {path: Entry(*info.split()[:2]) for info, path in found}
    since_base, since_applied = dict(changes("since-base")), dict(changes("since-applied"))
    files = {}
    for path, (_, theirs) in (since_base | since_applied).items():
        yours = present.get(path, ABSENT)
        base, applied = (since.get(path, [theirs])[0] for since in (since_base, since_applied))
        # A file that is back as it began gets the whole change again.
        files[path] = Versions(yours, base if yours.blob == base.blob else applied, theirs)
    return files


def _pick(yours: str, start: str, theirs: str) -> str | None:
    """None if both sides changed it, and differently."""
    return theirs if yours in (start, theirs) else yours if theirs == start else None


async def _merge_texts(
    files: Collection[Versions], store: Path, scripts: ScriptRunner
) -> dict[Versions, str]:
    """The blob for each regular file that both sides changed; "" if the changes overlap."""
    both = [
        versions
        for versions in files
        if all(entry.mode.startswith("100") for entry in versions)
        and not _pick(*(entry.blob for entry in versions))
    ]
    if not both:
        return {}
    lines = (" ".join(entry.blob for entry in versions) + "\n" for versions in both)
    await anyio.Path(store, "merges").write_text("".join(lines))
    _check(await scripts.run(_MERGE, cwd=str(store), own_cwd=True))
    blobs = await anyio.Path(store, "merged").read_text()
    return dict(zip(both, blobs.splitlines(), strict=True))


def _decide(
    files: dict[str, Versions], merged: dict[Versions, str], repository: str
) -> dict[str, Entry]:
    """What each path must become. Raises `BoxError` for a conflict."""
    writes, conflicts = {}, []
    for path, versions in files.items():
        blob = _pick(*(entry.blob for entry in versions)) or merged.get(versions)
        mode = ABSENT.mode if blob == ABSENT.blob else _pick(*(entry.mode for entry in versions))
        if not blob or not mode:
            conflicts.append(path)
        elif (mode, blob) != versions.yours:
            writes[path] = Entry(mode, blob)
    removed = {f"{repository}/{path}" for path, entry in writes.items() if entry == ABSENT}
    conflicts += [path for path in writes if _is_obstructed(f"{repository}/{path}", removed)]
    if conflicts:
        names = sorted(map(as_text, conflicts))
        more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
        raise BoxError(
            "conflict",
            f"Nothing was applied. The changes conflict with what {repository} has at: "
            f"{', '.join(names[:MAX_NAMED])}{more}. Move your own changes aside, or merge by hand "
            "from `agent-box diff`.",
            files=names[:MAX_NAMED],
        )
    if not writes:
        raise BoxError("conflict", f"The changes are already applied to {repository}.", files=[])
    return writes


def _is_obstructed(path: str, removed: Collection[str]) -> bool:
    """Git would clear an ignored file or folder out of the way, and shrug at a failed removal."""
    nearest = "/"
    for folder in reversed(list(parents(path))):
        if os.path.islink(folder) or not os.path.isdir(folder):
            if os.path.lexists(folder) and folder not in removed:
                return True
            break
        nearest = folder
    else:
        if not os.path.islink(path) and not all(file in removed for file in _files_under(path)):
            return True
    return not os.access(nearest, os.W_OK)


def _files_under(top: str) -> Iterator[str]:
    for folder, subfolders, names in os.walk(top):
        yield from (f"{folder}/{name}" for name in names)
        yield from filter(os.path.islink, (f"{folder}/{name}" for name in subfolders))
