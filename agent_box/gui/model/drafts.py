"""What the user has written and not yet sent. It is kept in files, and so survives a restart.

Each task has a file of its own, so two windows do not overwrite each other's work on other tasks.
"""

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QStandardPaths, QTimer, Signal

from agent_box.text.messages import desktop
from agent_box_protocol.objects import Task

SAVE_AFTER_MS = 400


class Draft:
    """Named JSON values. After changing a list or a dict that `get` gave, `set` it again."""

    def __init__(self, drafts: "Drafts", folder: Path) -> None:
        self._drafts, self.folder = drafts, folder
        self._values: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError):  # A damaged file counts as an empty one.
            self._values = dict(json.loads((folder / "draft.json").read_bytes()))

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def set(self, name: str, value: Any) -> None:
        """An empty value removes the name."""
        if value:
            self._values[name] = value
        elif self._values.pop(name, None) is None:
            return
        self._drafts.save_soon(self)

    def make_folder(self) -> None:
        """A prompt may hold secrets, so only the user can read the folder."""
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)

    def save(self) -> None:
        if not self._values:
            shutil.rmtree(self.folder, ignore_errors=True)
            return
        self.make_folder()
        handle, temporary = tempfile.mkstemp(dir=self.folder)
        try:
            with open(handle, "w", encoding="ascii") as file:
                file.write(json.dumps(self._values))  # `json.dump` is several times slower.
            os.replace(temporary, self.folder / "draft.json")
        except OSError:
            os.unlink(temporary)
            raise


class Drafts(QObject):
    failed = Signal(object)  # why the drafts could not be saved, or None once they are again

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        place = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self._folder = Path(place, "agent-box-drafts")
        self._loaded: dict[str, Draft] = {}
        self._unsaved: set[Draft] = set()
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.save)

    def named(self, name: str) -> Draft:
        if name not in self._loaded:
            self._loaded[name] = Draft(self, self._folder / name)
        return self._loaded[name]

    def of(self, task: Task) -> Draft:
        return self.named(_name_of(task))

    def discard(self, task: Task) -> None:
        self._unsaved.discard(self.of(task))
        shutil.rmtree(self._loaded.pop(_name_of(task)).folder, ignore_errors=True)

    def save_soon(self, draft: Draft) -> None:
        self._unsaved.add(draft)
        if not self._timer.isActive():
            self._timer.start(SAVE_AFTER_MS)

    def save(self) -> None:
        try:
            for draft in list(self._unsaved):
                draft.save()
                self._unsaved.remove(draft)
        except OSError as error:
            self.failed.emit(desktop.DRAFTS_NOT_SAVED(folder=self._folder, reason=error.strerror))
        else:
            self.failed.emit(None)


def _name_of(task: Task) -> str:
    """The window may reach several supervisors, and each has a task with this number."""
    about = json.dumps([task["title"], task["project"]]).encode()
    return f"task-{task['id']}-{hashlib.sha256(about).hexdigest()[:12]}"
