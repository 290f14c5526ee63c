"""A task that works in the user's own folder, with no way back."""

from .base import Workspace


class InPlace(Workspace):
    @property
    def folder(self) -> str:
        return self.settings["cwd"]

    @property
    def destination(self) -> str:
        return self.folder
