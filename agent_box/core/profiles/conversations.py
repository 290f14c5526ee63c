"""Where a profile keeps its tasks' conversations and memories: apart for each project.

`conversations/KEY/` holds the folders that a project's tasks share. Below it, `tasks/ID/` marks a
task whose conversation is not in the agent's own folders of the profile, and holds that task's
databases and indexes while it is pruned. Everything here blocks, and raises `OSError`.
"""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from agent_box.text.messages.task_home import CONVERSATION_NOT_BROUGHT
from agent_box_protocol.errors import BoxError

from ..host import beneath
from ..host.paths import parents
from ..settings.files import replace_file
from .layouts import LAYOUTS, Layout, matches
from .profile import Profile
from .session_rows import copy_database

_FOLDER = "conversations"
_MEMORIES = "memories.json"
_PROJECT_MARK = ".project_root"  # Gemini CLI knows by this which project a folder is for.
_SHORT_ID_CHARS = 8  # It also puts only the start of an id into a file's name.


def project_folder(profile: Profile, project: str) -> str:
    digest = hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
    name = _slug(os.path.basename(project))[:40]
    return os.path.join(profile.directory, _FOLDER, f"{name}-{digest}")


def make_project_folder(profile: Profile, folder: str) -> None:
    inside = os.path.relpath(folder, profile.directory)
    for path in ("tasks", *LAYOUTS[profile.agent_type].of_project):
        with beneath.folder_at(profile.directory, f"{inside}/{path}", make=True):
            pass


def bring_memories(profile: Profile, folder: str, paths: Iterable[str]) -> None:
    """Add what `launch` has memorised in these folders, but over nothing that a task wrote."""
    if not (pattern := LAYOUTS[profile.agent_type].memories):
        return
    known: dict[str, int] = {}
    with suppress(FileNotFoundError, ValueError):
        known = json.loads(Path(folder, _MEMORIES).read_bytes())
    before = known.copy()
    for slug in set(map(_slug, paths)):
        state, _, memories = pattern.format(slug=slug).partition("/")
        source, target = f"{profile.directory}/{state}", f"{folder}/{state}"
        for path, info in beneath.walk(source, memories):
            if stat.S_ISREG(info.st_mode) and known.get(path) != info.st_mtime_ns:
                ours = beneath.status(target, path)
                if (ours.st_mtime_ns if ours else None) == known.get(path):
                    beneath.copy(source, target, path, info)
                    known[path] = info.st_mtime_ns
    if known != before:
        replace_file(f"{folder}/{_MEMORIES}", json.dumps(known).encode())


def begin(profile: Profile, folder: str, task: int, state: str, session: str, cwd: str) -> None:
    """Give a task, whose agent has its folders in `state`, what it has of its conversation.

    A worker chooses its session's id. So the profile is searched for one only on behalf of a task
    from the time when all conversations were kept there. Also raises `BoxError`.
    """
    layout, kept = LAYOUTS[profile.agent_type], f"{folder}/tasks/{task}"
    earlier = "" if os.path.isdir(kept) else session
    for name in profile.agent.state:
        source = os.path.realpath(f"{profile.directory}/{name}")
        for entry, _ in list(beneath.entries(kept, name)):
            if not os.path.lexists(f"{state}/{entry}"):
                shutil.move(f"{kept}/{entry}", f"{state}/{entry}")
        for entry, info in beneath.entries(source):
            path = f"{name}/{entry}"
            if matches(path, layout.databases) and stat.S_ISREG(info.st_mode):
                _bring_database(f"{source}/{entry}", f"{state}/{path}", earlier)
            elif earlier and matches(path, layout.of_project):
                _bring_files(source, f"{folder}/{name}", entry, earlier, cwd)
            elif earlier and layout.is_history(path):
                _bring_files(source, f"{state}/{name}", entry, earlier, cwd)
    with suppress(FileExistsError):
        os.mkdir(kept, 0o700)


def keep(layout: Layout, state: str, names: Iterable[str], kept: str) -> None:
    """Move a task's own part of its conversation to `kept`, unless the profile is gone."""
    for name in names if os.path.isdir(kept) else ():
        for entry, _ in list(beneath.entries(state, name)):
            if layout.is_history(entry) and not os.path.lexists(f"{kept}/{entry}"):
                os.makedirs(f"{kept}/{name}", 0o700, exist_ok=True)
                shutil.move(f"{state}/{entry}", f"{kept}/{entry}")


def _bring_database(source: str, target: str, session: str) -> None:
    if os.path.lexists(target):
        return
    try:
        copy_database(source, target, session)
    except sqlite3.Error as error:
        if session:  # For a new conversation, the agent makes a database of its own.
            message = CONVERSATION_NOT_BROUGHT(path=source, reason=str(error))
            raise BoxError("storage", message) from None


def _bring_files(source: str, target: str, entry: str, session: str, cwd: str) -> None:
    """Copy the files that are named after the session, and its lines of an index."""
    if entry.endswith(".jsonl") and session not in entry:
        with suppress(OSError), beneath.reading(source, entry) as index:
            lines = [line for line in index if json.dumps(session).encode() in line]
            with beneath.writing(target, entry) as file:
                file.writelines(lines)
        return
    found = list(_named_after(source, entry, session))
    here = [path for path in found if _slug(cwd) in path.split("/")]
    for named in here or found:
        marks = (f"{folder}/{_PROJECT_MARK}" for folder in parents(named))
        for path, info in (it for top in (*marks, named) for it in beneath.walk(source, top)):
            if not beneath.status(target, path):
                beneath.copy(source, target, path, info)


def _named_after(source: str, entry: str, session: str) -> Iterator[str]:
    whole, short = re.escape(session), re.escape(session[:_SHORT_ID_CHARS])
    name = re.compile(rf"(.*[-_])?{whole}(\..*|-agent-.*)?|session-[\dT-]+-{short}\.jsonl?")
    return (path for path, _ in beneath.walk(source, entry) if name.fullmatch(Path(path).name))


def _slug(path: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", path)
