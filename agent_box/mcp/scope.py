"""What a model may reach: the directories and profiles that the server was started with.

The supervisor resolves every path, so symlinks and `..` mean here just what they would mean to
the sandbox, through a relay too. It is also given the roots with each start, and tests them again
on what it mounts, because a folder could be swapped for a link after the test made here.
"""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Task

from ..client import AsyncClient
from .options import check_passed, reaches_further

BY = "mcp"  # who asks, in a task's history
# These entries of a history change no file and no order, whoever made them.
_HARMLESS = ("ended", "stopped", "stop_failed", "closed", "reopened")


@dataclass(frozen=True)
class Scope:
    roots: Sequence[str]  # The supervisor has resolved these.
    profiles: Sequence[str]  # If this is empty, any profile is allowed.

    def holds(self, task: Task) -> bool:
        return self._inside(folder_of(task))

    def allows(self, profile: str) -> bool:
        return not self.profiles or profile in self.profiles

    async def directory(self, client: AsyncClient, asked: str) -> str:
        """`asked`, resolved. Raises `BoxError` unless that is a directory inside a root."""
        try:
            found = await resolve(client, posixpath.join(self.roots[0], asked))
        except BoxError as error:
            if error.kind != "invalid":
                raise
            found = ""  # A different answer would tell the model which folders exist outside.
        if not self._inside(found):
            raise BoxError("invalid", f"{asked!r} is not a directory inside {self._named}.")
        return found

    async def task(self, client: AsyncClient, id: int | str) -> Task:
        task: Task = await client.call("task.status", id=id)
        if not self.holds(task):
            raise BoxError("invalid", f"That task is outside {self._named}, so it is the user's.")
        return task

    async def locate(self, client: AsyncClient, id: int | str) -> tuple[Task, int]:
        """A worker's task and its number. `last` is settled once, or it could mean another."""
        number = (await client.status(id))["id"]
        return await self.task(client, number), number

    async def check_folder(self, client: AsyncClient, task: Task) -> None:
        """Raises `BoxError` if the task's folder has since become a link that leads outside."""
        await self.directory(client, folder_of(task))

    async def check_continue(
        self, client: AsyncClient, task: Task, passed: Mapping[str, Any]
    ) -> None:
        """A follow-up inherits its task's sandbox, which a person may have widened."""
        worker = task["worker"]
        await self.check_folder(client, task)
        if worker["agent_type"] == "command":
            raise BoxError("invalid", "That task is a plain command, with no conversation.")
        usual = (await client.call("profile.show", name=worker["profile"]))["options"]
        check_passed(passed, usual)
        widened = task["env_names"] or reaches_further(task["options"], usual)
        if widened or task["workspace"] == "in_place" or not self.allows(worker["profile"]):
            raise BoxError(
                "invalid",
                "That task was started with access that this server cannot give. "
                "Ask the user to continue it, or delegate a new task.",
            )

    async def check_own(self, client: AsyncClient, task: Task) -> None:
        """A model takes back only its own work, and nothing that a person has had a hand in."""
        await self.check_folder(client, task)
        if {it["by"] for it in task["history"] if it["kind"] not in _HARMLESS} - {None} != {BY}:
            raise BoxError(
                "invalid",
                f"The user started task #{task['id']}, or has worked on it since. "
                "Only they can take its work back.",
            )

    @property
    def _named(self) -> str:
        return " or ".join(self.roots)

    def _inside(self, path: str) -> bool:
        return any(PurePosixPath(path).is_relative_to(root) for root in self.roots)


def folder_of(task: Task) -> str:
    """The user's folder that a task is about."""
    return task["repository"] or task["worker"]["cwd"] or ""


async def resolve(client: AsyncClient, path: str) -> str:
    """Where a worker started in `path` would really work."""
    return str((await client.call("worker.explain", argv=["/bin/sh"], cwd=path))["cwd"])
