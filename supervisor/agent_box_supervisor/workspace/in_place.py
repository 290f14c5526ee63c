"""A task that works in the user's own folder."""

from .base import Workspace


class InPlace(Workspace):
    @property
    def folder(self) -> str:
        return self.settings["cwd"]
