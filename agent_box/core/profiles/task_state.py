"""The agent's folders as one task has them, in a folder of that task's. Everything here blocks."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..host import beneath
from ..settings.home import storage_error
from . import conversations, logins, settings_copy
from .files import locked, remove_tree
from .layouts import LAYOUTS, matches
from .profile import Profile

_RECORD = "copied.json"


@dataclass(frozen=True)
class TaskState:
    """Paths are relative to the profile, unless they are said to be on the host."""

    profile: Profile
    folder: str  # on the host
    task: int
    project: str
    cwd: str  # as the agent sees it
    session: str  # the conversation to go on with, or nothing
    settings: settings_copy.Settings
    texts: Mapping[str, str] = field(repr=False)  # in place of the files that hold a key

    @property
    def mounts(self) -> dict[str, str]:
        """The folder on the host that stands for each of the profile's, parents first."""
        layout = LAYOUTS[self.profile.agent_type]
        shared = conversations.project_folder(self.profile, self.project)
        return (
            {name: f"{self.folder}/{name}" for name in self.profile.agent.state}
            | {path: f"{shared}/{path}" for path in layout.of_project}
            | {path: f"{self.folder}/programs/{path}" for path in layout.programs}
        )

    def layers(self, path: str) -> tuple[str, str]:
        """The upper layer and the work folder of the overlay on one of `settings.large`."""
        return f"{self.folder}/layers/{path}/upper", f"{self.folder}/layers/{path}/work"

    def make(self) -> None:
        """Make the folders or bring them up to date, while the task is idle. Raises `BoxError`."""
        try:
            self._make()
        except OSError as error:
            raise storage_error(self.folder, error) from None

    def _make(self) -> None:
        profile, folder, layout = self.profile, self.folder, LAYOUTS[self.profile.agent_type]
        os.makedirs(folder, 0o700, exist_ok=True)
        own = [*profile.agent.state, *layout.of_project, *self.settings.large]
        own += [f"programs/{path}" for path in layout.programs]
        own += [f"layers/{path}/{it}" for path in self.settings.large for it in ("upper", "work")]
        for path in own:
            with beneath.folder_at(folder, path, make=True):
                pass
        logins.withdraw(folder)
        shared = conversations.project_folder(profile, self.project)
        conversations.make_project_folder(profile, shared)
        conversations.begin(profile, shared, self.task, folder, self.session, self.cwd)
        # Under this lock, no other task's renewal falls between the copy and its record.
        with locked(profile.directory):
            conversations.bring_memories(profile, shared, (self.project, self.cwd))
            files = self.settings.files
            login_files = [path for path in files if matches(path, layout.logins)]
            copied = _record(folder).get("copied", {}) | dict.fromkeys(login_files, "")
            copied = settings_copy.refresh(profile, folder, files, self.texts, copied, self.project)
            logins.share(profile, folder, login_files)
        record = {
            "agent_type": profile.agent_type,
            "folders": list(profile.agent.state),
            "kept": f"{shared}/tasks/{self.task}",
            "copied": copied,
        }
        with beneath.writing(folder, _RECORD) as file:
            file.write(json.dumps(record).encode())


def put_to_rest(folder: str) -> None:
    """Take the login and what the agent unpacked out of an idle task. Raises `BoxError`."""
    logins.withdraw(folder)
    if record := _record(folder):
        for path in LAYOUTS[record["agent_type"]].unpacked:
            for unpacked in (f"{folder}/{path}", f"{folder}/layers/{path}"):
                if os.path.lexists(unpacked):
                    remove_tree(unpacked)


def keep_conversation(folder: str) -> None:
    """Call before `folder` is removed, so that its task can go on. Raises `OSError`."""
    logins.withdraw(folder)
    if record := _record(folder):
        layout = LAYOUTS[record["agent_type"]]
        conversations.keep(layout, folder, record["folders"], record["kept"])


def _record(folder: str) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads(Path(folder, _RECORD).read_bytes()))
    return {}
