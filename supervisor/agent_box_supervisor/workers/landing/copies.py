"""A throwaway copy of the project that holds exactly what a commit would."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...changes.git.scripts import failure, users_script
from ...changes.landing.drafts import Draft
from ...process.scripts import ScriptRunner
from ...workspace.copying.git.git_dir import as_rules
from ...workspace.copying.git.private import PrivateGit
from ...workspace.copying.manifest import Kind
from ...workspace.copying.task_copy import TaskCopy
from ...workspace.logged import LoggedWorkspace
from ...workspace.throwaway import Throwaway, throwaway_copy

_CHECK_OUT = users_script("check_out.sh", __file__)


@asynccontextmanager
async def copy_with(
    workspace: LoggedWorkspace, scripts: ScriptRunner, draft: Draft, commit: str = ""
) -> AsyncIterator[Throwaway]:
    """Git writes the files, so nothing uncommitted is among them. Ignored files are the user's.

    `HEAD` is `commit`, or else a stand-in for `draft`. Raises `BoxError`.
    """

    def check_out(copy: TaskCopy) -> None:
        task, layout = copy.task, made.folders.load_layout()
        argv = [
            *_CHECK_OUT,
            os.fsdecode(draft.ref),
            commit,
            draft.tree,
            *(draft.parents or [""])[:1],
        ]
        argv += [
            f"--exclude={os.fsdecode(it)}"
            for it in as_rules(task.log.hook_folders).split(b"\n")
            if it
        ]
        done = PrivateGit(task, made.folders, layout, copy.keep_going).run(argv, as_user=True)
        if done.exit_code:
            raise failure(task.log.top, done.stderr)
        # Git has written the large files that it tracks, so the user's must not show through.
        layout.shared = {path: kind for path, kind in layout.shared.items() if kind != Kind.LARGE}
        layout.shown = copy.layout.shown
        made.folders.save_layout(layout)

    async with throwaway_copy(
        workspace, scripts, None, with_leftovers=False, with_commits=False
    ) as made:
        await workspace.with_copy(scripts, check_out)
        yield made
