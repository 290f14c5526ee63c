"""The overlay's middle layer, which hides all of the user's folder but what is to show through.

The layers are the user's folder, this mask, and the copy on top. The mask has a whiteout for every
other name beside a shared path. So the copy's own folders have nothing below them, which lets a
worker rename them, and the user's later edits do not reach the worker.
"""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from agent_box.core.host.layers import make_whiteout
from agent_box.core.profiles.files import remove_tree

from ...changes.entries import folders_above, split
from .dependencies import is_rebuilt

# Vite renames the folders of its cache, which an overlay refuses for one that comes from below.
_NOT_SHOWN_IN = {b"node_modules": (b".vite", b".vite-temp")}
# A whiteout needs a name, so any other file that the user adds while a worker runs shows through.
_HIDDEN_IN_ADVANCE = (
    *(b".env", b".env.local", b".env.development", b".env.production", b".env.test", b".envrc"),
    *(b".npmrc", b".pypirc", b".netrc", b"credentials.json", b"id_rsa", b"id_ed25519"),
)


def merged_folders(shared: Iterable[bytes]) -> set[bytes]:
    """The folders above `shared`, each with its closing slash. The top is one if there is any."""
    return {it for path in shared for it in (b"", *(f + b"/" for f in folders_above(path)))}


def make_mask(
    mask: str, top: str, shared: Collection[bytes], covered: Mapping[bytes, bytes | None]
) -> None:
    """Make `mask` anew for the user's folder as it is now. No sandbox may have it mounted."""
    remove_tree(mask)
    os.mkdir(mask)
    layer, users = os.fsencode(mask) + b"/", os.fsencode(top) + b"/"
    merged = merged_folders(shared)
    hidden = [path for path, content in covered.items() if content is None]
    for folder in merged:
        with suppress(OSError):
            names = (folder + name for name in os.listdir(users + folder))
            hidden += [path for path in names if path not in shared and path + b"/" not in merged]
    for path in shared:
        inside = (path + b"/" + name for name in _NOT_SHOWN_IN.get(split(path)[1], ()))
        hidden += [it for it in inside if os.path.lexists(users + it)]
    data = (it + b"/" for it in shared if not is_rebuilt(it) and os.path.isdir(users + it))
    for folder in {*merged, *data}:
        absent = (folder + name for name in _HIDDEN_IN_ADVANCE)
        hidden += [it for it in absent if not os.path.lexists(users + it)]

    folders = sorted(merged | merged_folders([*hidden, *covered]))[1:]
    for folder in folders:
        os.mkdir(layer + folder)
        with suppress(OSError):
            os.chmod(layer + folder, stat.S_IMODE(os.lstat(users + folder).st_mode) | stat.S_IRWXU)
    for path, content in covered.items():
        if content is not None:
            with open(layer + path, "xb") as file:
                file.write(content)
    for path in hidden:
        with suppress(FileExistsError):
            make_whiteout(os.fsdecode(layer + path))
