"""Which worker the id `last` stands for, settled once before a command runs.

Inside a project that has tasks, it is that project's newest worker. Elsewhere it is the newest of
all, but a command that changes a task does not reach from one git project into another that way.
"""

from __future__ import annotations

import os
from contextlib import suppress

from agent_box_protocol.errors import BoxError

from ..text.messages.typed_command import LAST_IS_ELSEWHERE
from .arguments.options import LAST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace

    from ..client import Client

READ_ONLY_COMMANDS = ("compare", "diff", "files", "logs", "status", "wait")
# The workers of a folder include those of the projects below it. This many are looked through.
MAX_CANDIDATES = 100


def replace_last(args: Namespace, client: Client) -> None:
    """Put a worker's number into `args` wherever the user typed `last` as an id."""
    number = str(newest_worker(client, changes_task=args.command not in READ_ONLY_COMMANDS))
    if "ids" in args:
        args.ids = [number if text.lower() == LAST else text for text in args.ids]
    elif args.id is None:
        args.after_dashes[0] = number
    else:
        args.id = number


def newest_worker(client: Client, *, changes_task: bool) -> int:
    folders = _current_folder_and_parents()
    repository = next((it for it in folders if os.path.lexists(os.path.join(it, ".git"))), None)
    # Outside git, a project is whichever folder a task was started in.
    for folder in [repository] if repository else _below_home(folders):
        if number := _newest_in_project(client, folder):
            return number
    number = int(client.call("worker.status", id=LAST)["id"])
    if repository and changes_task:
        project = client.task(number)["project"]
        if project and not _is_same_folder(client, repository, project):
            message = LAST_IS_ELSEWHERE(here=repository, id=number, project=project)
            raise BoxError("invalid", message)
    return number


def _newest_in_project(client: Client, folder: str) -> int | None:
    try:
        page = client.call("worker.list", project=client.path(folder), limit=MAX_CANDIDATES)
    except BoxError as error:
        if error.kind != "invalid":
            raise
        return None  # The supervisor cannot name this folder, so it has no task there.
    passed_over = {None}  # An interactive launch has no task.
    for worker in page["workers"]:
        if worker["task"] not in passed_over:
            project = client.task(worker["task"])["project"]
            if project and _is_same_folder(client, folder, project):
                return int(worker["id"])
            passed_over.add(worker["task"])
    return None


def _is_same_folder(client: Client, local: str, project: str) -> bool:
    with suppress(BoxError):  # A folder on a network share has no path in WSL.
        return os.path.normcase(client.path(local)) == os.path.normcase(project)
    return False


def _current_folder_and_parents() -> list[str]:
    try:
        folders = [os.getcwd()]
    except OSError:
        return []  # The current folder has been deleted.
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _below_home(folders: list[str]) -> list[str]:
    """Leaves out the user's home and the folders above it, which hold every project."""
    home = os.path.join(os.path.realpath(os.path.expanduser("~")), "")
    return [folder for folder in folders if not home.startswith(os.path.join(folder, ""))]
