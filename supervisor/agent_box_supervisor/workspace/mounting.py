"""How a sandbox is to show a task's copy. It blocks."""

import os
from contextlib import suppress
from dataclasses import replace

from agent_box.core.host.paths import parents, within, within_any
from agent_box.core.sandbox import PrivateCopy, Spec
from agent_box.text.messages import copies as messages

from ..changes.entries import some
from .copying.layout import CopyFolders
from .copying.mask import make_mask

MAX_PARTS = 1000  # Each takes three of the 9000 arguments that bwrap allows.


def with_copy_mounted(spec: Spec, folders: CopyFolders, cwd: str) -> Spec:
    """`cwd` is the working directory inside, and the only part of the copy that is writable."""
    layout = folders.load_layout()
    top, shown = layout.inside, os.fsdecode(layout.shown)

    def shown_part(folder: str) -> str:
        return os.path.join(folder, shown).rstrip("/")

    path = shown_part(top)
    shared = [os.path.join(top, os.fsdecode(it)) for it in layout.shared]
    shared = [it for it in shared if within(it, path) and os.path.lexists(it)]
    git_dir = folders.git if b"" in layout.repositories and not shown else None
    copy = PrivateCopy(path, shown_part(folders.work), cwd, git_dir, shared=shared)
    if shown:
        copy = copy._replace(subfolder_of=top)
    if shared and layout.has_overlay:
        if not spec.beside:  # Otherwise the overlay is mounted already.
            make_mask(folders.mask, top, layout.shared, layout.covered)
        os.makedirs(folders.overlay, exist_ok=True)
        copy = copy._replace(mask=shown_part(folders.mask), work=folders.overlay)
    elif shared:
        texts = {os.path.join(top, os.fsdecode(it)): text for it, text in layout.covered.items()}
        covered = {it: os.fsdecode(text or b"") for it, text in texts.items() if within(it, path)}
        copy, left_out = _with_folders_split(copy._replace(covered=covered))
        if left_out:
            warning = messages.LEFT_OUT_FOR_SECRETS(files=some(list(map(os.fsencode, left_out))))
            spec = replace(spec, warnings=[*spec.warnings, warning])
    pools = [pool for pool in layout.pools if os.path.isdir(pool)]
    return replace(spec, cwd=cwd, own_cwd=True, copy=copy, own_ro=[*spec.own_ro, *pools])


def with_all_writable(spec: Spec) -> Spec:
    """For what is never applied, and may have been written to run at the project's top."""
    return replace(spec, copy=spec.copy._replace(rest_is_writable=True)) if spec.copy else spec


def _with_folders_split(copy: PrivateCopy) -> tuple[PrivateCopy, list[str]]:
    """Also returns the folders whose other entries are too many to show.

    A cover hides one spelling of a path. Where the drive takes others, each folder on the way to a
    secret is therefore shown empty, and its other entries are mounted in it one by one.
    """
    secrets = [path for path in copy.covered if _has_other_spellings(path)]
    split = [root for root in copy.shared if any(within(path, root) for path in secrets)]
    on_the_way = {it for path in copy.covered for it in parents(path) if within_any(it, split)}
    parts: list[str] = []
    left_out = []
    for folder in sorted(on_the_way):
        with suppress(OSError):
            paths = {f"{folder}/{name}" for name in os.listdir(folder)}
            paths -= on_the_way | copy.covered.keys()
            if len(parts) + len(paths) <= MAX_PARTS:
                parts += sorted(paths)
            else:
                left_out.append(os.path.relpath(folder, copy.path))
    whole = [path for path in copy.shared if path not in split]
    return copy._replace(shared=[*whole, *parts], split=split), left_out


def _has_other_spellings(path: str) -> bool:
    """One folder of a drive may ignore case while the next does not."""
    for step in (path, *parents(path)):
        folder, name = os.path.split(step)
        if name.swapcase() != name and os.path.lexists(os.path.join(folder, name.swapcase())):
            return True
    return False
