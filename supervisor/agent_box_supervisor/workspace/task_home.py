"""What a task has in its own home, which lies in its folder beside the workspace. It all blocks."""

import os
import shlex
import stat
from collections import deque
from collections.abc import Iterator
from itertools import islice

from agent_box.core.host import beneath
from agent_box.core.launch.task_home import AGENT_FOLDER, OWN_FOLDER
from agent_box.core.profiles.task_state import put_to_rest
from agent_box.core.sandbox import own_folder
from agent_box.core.sandbox.plan import HOME
from agent_box.core.settings.home import Home
from agent_box.text.messages import task_home as messages
from agent_box_protocol.methods import Chunk

from ..changes.entries import some
from ..common.paths import as_text
from .reading import read_chunk

MAX_NAMED, MAX_VISITED = 1000, 50_000
# Tools keep their own files under these names, and under those that begin with a dot.
_OF_TOOLS_IN_HOME = ("go/pkg", "go/bin", "nltk_data", "snap")
_OF_TOOLS = ("node_modules", "__pycache__", ".git")
_MARKS_OF_TOOLS = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")


def exists(home: Home, task: int) -> bool:
    """False for a plain command that wrote nothing. This one function is quick."""
    return any(os.path.lexists(home.worker(task, it)) for it in (OWN_FOLDER, AGENT_FOLDER))


def leave(home: Home, task: int) -> None:
    """Call when nothing of the task runs any more. Raises `BoxError`."""
    put_to_rest(home.worker(task, AGENT_FOLDER))
    own_folder.clear(home.worker(task, OWN_FOLDER))


def name_left_files(home: Home, task: int, worker: int, since_ns: int) -> list[str]:
    """The warning about what has been written in the home since then, if anything has."""
    top = home.worker(task, OWN_FOLDER, HOME)
    written = (path for path, info in _files(top) if info.st_ctime_ns >= since_ns)
    if not (paths := sorted(islice(written, MAX_NAMED))):
        return []
    quoted = shlex.quote(as_text(paths[0]))
    return [messages.FILES_LEFT_IN_HOME(files=some(paths), id=worker, quoted=quoted, folder=top)]


def why_kept(home: Home, task: int) -> str | None:
    """What removing the task's home would lose."""
    found = islice(_files(home.worker(task, OWN_FOLDER, HOME)), MAX_NAMED)
    paths = sorted(path for path, _ in found)
    return messages.HOME_HOLDS_FILES(files=some(paths)) if paths else None


def read(home: Home, task: int, path: str, offset: int) -> Chunk | None:
    """None unless the task has `path` in its home or its /tmp. Raises `BoxError`."""
    folder = home.worker(task, OWN_FOLDER)
    found = own_folder.locate(folder, path)
    return read_chunk(folder, found, offset, skip=home.root) if found else None


def _files(top: str) -> Iterator[tuple[bytes, os.stat_result]]:
    """The worker's files, as `~/PATH`. A folder that is not searched stands for its files."""
    pending, visited = deque(beneath.entries(top)), 0
    while pending:
        path, info = pending.popleft()
        if path[0] == "." or path in _OF_TOOLS_IN_HOME or os.path.basename(path) in _OF_TOOLS:
            continue
        if stat.S_ISREG(info.st_mode) and not own_folder.is_ours(info):
            yield os.fsencode(f"~/{path}"), info
        elif stat.S_ISDIR(info.st_mode):
            if visited > MAX_VISITED or info.st_mode & 0o500 != 0o500:
                yield os.fsencode(f"~/{path}/"), info
            elif not any(beneath.status(top, f"{path}/{it}") for it in _MARKS_OF_TOOLS):
                pending += (below := list(islice(beneath.entries(top, path), MAX_VISITED)))
                visited += len(below)
