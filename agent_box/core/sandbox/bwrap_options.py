"""Turns a plan into bwrap's command-line options. No I/O."""

import os
from collections.abc import Callable, Mapping, Sequence

from ..host.paths import parents
from .plan import Plan


def options(
    plan: Plan,
    tmp_bytes: int | None,
    descriptor: Callable[..., str],
    overlays: Mapping[str, list[str]],
    large_files: Mapping[str, Sequence[bytes]],
) -> list[str]:
    """`descriptor` turns parts into the number of a descriptor that bwrap can read them from.

    `overlays` has the options that mount each overlay, or folder in one, by its path.
    """
    words = ["--unshare-all", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
    sealed = ["/dev", "/"]  # each is a tmpfs with no size limit
    if plan.share_net:
        words.append("--share-net")
    mounted = {mount.path for mount in plan.mounts}.union(["/proc"], sealed) - {"/"}
    for kind, path, source, is_file, _ in plan.mounts:
        match kind:
            case _ if path in overlays:
                words += overlays[path]
            case "read" | "project_read":
                words += ["--ro-bind", source, path]
            case "write" | "project" | "own":
                words += ["--bind", source, path]
            case "link" | "copy" if path in plan.furnishings:
                pass
            case "private" if source:
                words += ["--bind", source, path]
            case "private":
                size = ["--size", str(tmp_bytes)] if tmp_bytes else []
                mode = "1777" if path in ("/tmp", "/dev/shm") else "0700"
                words += ["--perms", mode, *size, "--tmpfs", path]
            case "hidden" if is_file:
                words += ["--ro-bind-data", descriptor(b""), path]
            case "hidden":
                words += ["--tmpfs", path]
                sealed.append(path)
            case "link":
                words += ["--symlink", source, path]
            case "text":
                content = descriptor(*large_files.get(path, [os.fsencode(source)]))
                # A mount is slow, and the sealed root needs none to keep a file read-only.
                how = "--file" if mounted.isdisjoint(parents(path)) else "--ro-bind-data"
                words += [how, content, path]
            case "copy":
                words += ["--perms", "0644", "--file", descriptor(os.fsencode(source)), path]
    for path in sealed:
        words += ["--remount-ro", path]
    words += ["--chdir", plan.cwd, "--clearenv"]
    for name, value in plan.env.items():
        words += ["--setenv", name, value]
    return words
