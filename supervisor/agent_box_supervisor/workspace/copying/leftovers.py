"""What a task's workers changed that would never be applied: ignored files, its home and its /tmp.

A check must not pass by them. Most of them call for a second run. What a worker wrote into a cache
is removed before the check instead, so that merely running the tests costs no second run, and a
poisoned cache earns no pass.

In the log, a path starts at the copy's top, or with a slash at the task's own folder.
"""

import os
import re
import stat
from collections.abc import Collection, Iterator, Mapping

from agent_box.core.host import beneath
from agent_box.core.launch.task_home import OWN_FOLDER
from agent_box.core.sandbox.own_folder import is_ours
from agent_box.core.sandbox.plan import HOME, TMP

from .manifest import Kind
from .scan import Touched
from .task_copy import TaskCopy

NAMED_IN_A_FOLDER = 5  # With more, the folder stands for them.

# Tools rebuild these without a word, and so do agents their own temporary files.
_CACHE = re.compile(
    rb"""(.*?/)??(
      __pycache__ | \.(pytest|mypy|ruff)_cache | \.hypothesis | \.coverage | \.nyc_output
    | \.eslintcache | node_modules/\.(cache|vite|vite-temp) | [^/]*\.tsbuildinfo | \.venv/\.lock
    )(?=/|$)
    | /home/(
      \.cache/(go-build|golangci-lint|claude-cli-nodejs|node-gyp) | \.config/go/telemetry
    | \.npm/_(logs|update-notifier-last-checked) | \.cargo/\.(package|global)-cache[^/]*
    | \.cache/Microsoft/DeveloperTools
    )(?=/|$)
    | /tmp/(
      pytest-of-[^/]* | jest_[^/]* | (node|v8)-compile-cache[^/]* | tsx-\d+ | go-build\d+
    | hsperfdata_[^/]* | uv-\w+\.lock | \.bun-[^/]* | claude-\w+-cwd | node-addon-native-[^/]*
    | claude-\d+/fswatch-probe-\w+
    )(?=/|$)""",
    re.VERBOSE | re.DOTALL,
)
_EMPTY_FOLDERS_OF_AGENTS = re.compile(rb"/home/\.|/tmp/(claude|cc-socks|opencode|dsh-|gemini|qwen)")


def note(copy: TaskCopy, touched: Mapping[bytes, Touched]) -> None:
    """Call at the end of a stretch of work, with what the scan of the copy found."""
    log = copy.task.log
    since_ns = log.running_since_ns if log.running else 0
    found = [(path, it.root) for path, it in touched.items() if it.root and it.kind != Kind.GIT]
    if since_ns:
        found += _written_in_own_folder(copy, since_ns)
    for path, root in found:
        if cache := _CACHE.match(path):
            log.used_caches.setdefault(cache[0], since_ns)
        elif _is_cargos(copy, root, log.used_caches):
            log.used_caches.setdefault(root, since_ns)
        elif path.startswith(b"/") or touched[path].is_rebuilt:  # `log.ignored` has the others.
            named = log.leftovers.setdefault(root, set())
            if len(named) <= NAMED_IN_A_FOLDER:
                named.add(path)


def clean_caches(copy: TaskCopy, *, with_cargos: bool) -> None:
    """No sandbox may have the copy mounted. Cargo's folder goes only if cargo is to rebuild it."""
    caches = copy.task.log.used_caches
    for cache in [it for it in caches if with_cargos or _CACHE.match(it)]:
        top, path = _locate(copy, cache)
        for file, info in list(beneath.walk(top, path)):
            copy.keep_going()
            if not stat.S_ISDIR(info.st_mode) and info.st_ctime_ns >= caches[cache]:
                beneath.remove(top, file)
        # A worker may have closed a folder to its owner. Then it calls for a second run.
        if not any(_may_be_workers(info, caches[cache]) for _, info in beneath.walk(top, path)):
            del caches[cache]


def listed(copy: TaskCopy) -> list[bytes]:
    """As the user would name them: from the task's folder, from `~` or from /tmp."""
    log, prefix = copy.task.log, copy.task.prefix
    paths = {prefix + path for path in log.ignored if not _CACHE.match(prefix + path)}
    paths |= log.used_caches.keys()
    for root, named in log.leftovers.items():
        if len(named) > NAMED_IN_A_FOLDER:
            paths |= {root + b"/"} if _is_changed(copy, root) else set()
        else:
            paths |= {path for path in named if _is_changed(copy, path)}
    return sorted(as_named(path, prefix) for path in paths)


def as_named(path: bytes, prefix: bytes) -> bytes:
    if path.startswith((b"/", prefix)):
        return re.sub(rb"^/home/", b"~/", path).removeprefix(prefix)
    return b"../" * prefix.count(b"/") + path


def _written_in_own_folder(copy: TaskCopy, since_ns: int) -> Iterator[tuple[bytes, bytes]]:
    """Each path, with the entry of the home or of /tmp that holds it."""
    top = os.path.join(copy.task.git.task_folder, OWN_FOLDER)
    pending = [*beneath.entries(top, HOME), *beneath.entries(top, TMP)]
    while pending:
        copy.keep_going()
        name, info = pending.pop()
        path = b"/" + os.fsencode(name)
        is_written = info.st_ctime_ns >= since_ns and not is_ours(info)
        if stat.S_ISDIR(info.st_mode):
            pending += (below := list(beneath.entries(top, name)))
            is_litter = _EMPTY_FOLDERS_OF_AGENTS.match(path) and _is_open(info)
            is_written = is_written and not below and not is_litter
        if is_written:
            yield path, b"/".join(path.split(b"/")[:3])


def _is_cargos(copy: TaskCopy, root: bytes, known: Collection[bytes]) -> bool:
    if root in known or root.rpartition(b"/")[2] != b"target" or root.startswith(b"/"):
        return root in known
    manifest = os.fsdecode(root.removesuffix(b"target")) + "Cargo.toml"
    return beneath.status(copy.folders.work, manifest) is not None


def _is_changed(copy: TaskCopy, path: bytes) -> bool:
    """False if it was made and has been removed again."""
    top, name = _locate(copy, path)
    is_users = not path.startswith(b"/") and os.path.lexists(os.path.join(copy.task.log.top, name))
    return is_users or beneath.status(top, name) is not None


def _may_be_workers(info: os.stat_result, since_ns: int) -> bool:
    return not _is_open(info) if stat.S_ISDIR(info.st_mode) else info.st_ctime_ns >= since_ns


def _is_open(folder: os.stat_result) -> bool:
    return folder.st_mode & 0o500 == 0o500


def _locate(copy: TaskCopy, path: bytes) -> tuple[str, str]:
    own = os.path.join(copy.task.git.task_folder, OWN_FOLDER)
    return own if path.startswith(b"/") else copy.folders.work, os.fsdecode(path).lstrip("/")
