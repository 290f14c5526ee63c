"""How a sandbox is to show a task's copy. It blocks."""

import os
from dataclasses import replace

from agent_box.core.host.paths import within
from agent_box.core.sandbox import PrivateCopy, Spec

from .copying.layout import CopyFolders
from .copying.mask import make_mask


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
        make_mask(folders.mask, top, layout.shared, layout.covered)
        os.makedirs(folders.overlay, exist_ok=True)
        copy = copy._replace(mask=shown_part(folders.mask), work=folders.overlay)
    elif shared:
        texts = {os.path.join(top, os.fsdecode(it)): text for it, text in layout.covered.items()}
        covered = {it: os.fsdecode(text or b"") for it, text in texts.items() if within(it, path)}
        copy = copy._replace(covered=covered)
    pools = [pool for pool in layout.pools if os.path.isdir(pool)]
    return replace(spec, cwd=cwd, own_cwd=True, copy=copy, own_ro=[*spec.own_ro, *pools])
