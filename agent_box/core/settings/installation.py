"""Which build of agent-box is installed here, and which builds have used a home.

A *build* is a digest of the code, so it tells two commits of one version apart, and is the same for
two installations of one commit. Reading every file is too slow for a one-shot command. A *stamp*
covers only what `stat` says of the folders, and the home remembers the build of each stamp.
Installers and git replace a file, which changes its folder. An edit in place goes unnoticed.

Every command loads this module, so it does without `contextlib`, which takes 0.7 ms to load.
"""

from __future__ import annotations

import os
import sys
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .home import Home

PACKAGES = ("agent_box", "agent_box_protocol", "agent_box_supervisor")
# A supervisor runs none of these folders of `agent_box`, so a change to one does not outdate it.
FRONT_ENDS = ("cli", "gui", "mcp", "setup")
REMEMBERED_STAMPS = 32


@cache
def package_folders() -> dict[str, str]:
    """Where each package lies. This imports none, because a client must not load the supervisor."""
    folders: dict[str, str] = {}
    for name in PACKAGES:
        if module := sys.modules.get(name):
            spec = module.__spec__
        else:
            spec = next(filter(None, (it.find_spec(name, None) for it in sys.meta_path)), None)
        if spec and spec.origin:
            folders[name] = os.path.dirname(spec.origin)
    return folders


def code_files(folder: str, left_out: tuple[str, ...] = FRONT_ENDS) -> list[os.DirEntry[str]]:
    """The modules and scripts below `folder`. An installer may be removing them meanwhile."""
    found = []
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return []
    for entry in entries:
        name = entry.name
        if name.endswith((".py", ".sh")):
            if name[0] != ".":  # Editors keep their lock files beside the source.
                found.append(entry)
        elif name not in ("__pycache__", *left_out) and entry.is_dir(follow_symlinks=False):
            found += code_files(entry.path, ())
    return found


@cache
def code_folders() -> list[str]:
    """One listing serves a process, because a new folder changes the one that holds it."""
    folders = list(package_folders().values())
    for folder in folders:
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        left_out = ("__pycache__", *FRONT_ENDS)
        folders += [f"{folder}/{it}" for it in names if "." not in it and it not in left_out]
    return folders


def read_stamp(folders: list[str] | None = None) -> str:
    """A value that changes whenever a file of this installation is replaced, added or removed."""
    numbers: list[int] = []
    try:
        for info in map(os.stat, folders or code_folders()):
            numbers += (info.st_ino, info.st_ctime_ns)
    except OSError:
        pass  # An installer is removing the folders, and a shorter list differs too.
    return str(hash(tuple(numbers)))  # Only the hashes of text differ from process to process.


def read_build() -> str:
    """The digest of the code that is on disk now."""
    import hashlib
    from contextlib import suppress

    digest = hashlib.sha256()
    for package, folder in package_folders().items():
        names = (entry.path[len(folder) :].replace(os.sep, "/") for entry in code_files(folder))
        for name in sorted(names):
            with suppress(OSError), open(folder + name, "rb") as file:
                code = file.read().replace(b"\r\n", b"\n")  # Git on Windows may add the CRs.
                digest.update(os.fsencode(f"{package}{name}\0{len(code)}\0") + code)
    return digest.hexdigest()[:12]


def known_builds(home: Home) -> dict[str, str]:
    """The build of each stamp, in the order in which the home first met them."""
    try:
        with open(home.builds, "rb") as file:
            words = file.read().decode(errors="replace").split()
    except OSError:
        return {}
    return dict(zip(words[::2], words[1::2], strict=False))


def current_build(home: Home) -> str:
    """This installation's build. The files are read only if the home does not know their stamp."""
    known, listed = known_builds(home), _lock_lines(home)[3:]
    # A supervisor of this installation has listed its folders, which saves a command 0.8 ms.
    is_ours = listed[: len(PACKAGES)] == list(package_folders().values())
    if is_ours and (build := known.get(read_stamp(listed))):
        return build
    if not (build := known.get(stamp := read_stamp())):
        remember_build(home, stamp, build := read_build())
    return build


def remember_build(home: Home, stamp: str, build: str) -> None:
    """Does nothing if the home cannot be written."""
    known = known_builds(home)
    if known.pop(stamp, None) == build:  # After an edit in place, the stamp has another build.
        return
    from contextlib import suppress

    lines = [f"{key} {value}\n" for key, value in (known | {stamp: build}).items()]
    draft = f"{home.builds}.{os.urandom(4).hex()}"
    try:
        with open(draft, "wb") as file:
            file.write("".join(lines[-REMEMBERED_STAMPS:]).encode())
        os.replace(draft, home.builds)
    except OSError:
        with suppress(OSError):
            os.unlink(draft)


def serving_build(home: Home) -> str | None:
    """The build that the running supervisor wrote into the lock file."""
    lines = _lock_lines(home)
    return lines[2] if lines[2:] and home.is_served() else None


def _lock_lines(home: Home) -> list[str]:
    """The latest supervisor's pid, version and build, and then its `code_folders`."""
    try:
        with open(home.lock, "rb") as lock:
            return os.fsdecode(lock.read()).splitlines()
    except OSError:
        return []
