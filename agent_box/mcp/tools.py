"""The tools. Their docstrings are what the model reads."""

import codecs
import ntpath
import posixpath
from binascii import a2b_base64
from collections.abc import Callable
from typing import Annotated, Any, Literal

import anyio
from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at
from agent_box_protocol.objects import Task, Worker

from ..client import AsyncClient
from ..core.settings.run_options import OF_CONTINUE, OF_RUN
from ..text.display.results import is_held
from ..text.display.task_view import closing_question
from ..text.messages import for_model
from . import answers
from .answers import MAX_FILES
from .options import check_passed, offer
from .scope import Scope, folder_of

# Codex gives up on a tool call after 60 seconds.
WAIT_SECONDS, MAX_WAIT_SECONDS, PROGRESS_MS = 45, 600, 2000
READ_BYTES = 32_000
MAX_LISTED = 50

Id = Annotated[int | str, Field(description='A worker\'s number: 7 or "#7".')]
Offset = Annotated[int, Field(ge=0, description="An earlier answer's next_offset.")]
Paths = Annotated[
    list[str] | None, Field(description="Only these files or folders, as delegate_diff names them.")
]
Answer = dict[str, Any]


class LineComment(BaseModel, extra="forbid"):
    path: Annotated[str, Field(description="As delegate_diff names it.")]
    line: Annotated[int, Field(ge=1)]
    text: str
    end_line: Annotated[int | None, Field(ge=1, description="The last of several lines.")] = None
    side: Annotated[
        Literal["new", "old"] | None, Field(description="`old` counts lines before the changes.")
    ] = None


class Tools:
    def __init__(self, connect: Callable[[], AsyncClient], scope: Scope) -> None:
        self._connect = connect
        self._scope = scope

    @offer(OF_RUN)
    async def delegate(
        self,
        prompt: Annotated[str, Field(description="The whole job. The worker knows nothing else.")],
        profile: Annotated[
            str | None, Field(description="Which agent; delegate_status lists the profiles.")
        ] = None,
        cwd: Annotated[
            str, Field(description="The working directory, inside the server's directories.")
        ] = ".",
        timeout_seconds: Annotated[
            int | None, Field(ge=1, description="Stop the worker after this long.")
        ] = None,
        **options: Any,
    ) -> Answer:
        """Start another coding agent on a job, in a sandbox, and return its id at once.

        It works on a private copy of the directory. Its changes are applied when it ends well,
        unless the result has `held`. With `worktree` they always wait for delegate_apply.
        Give `check`, such as the test command, to have the work judged, and `retry` to send a
        failure back to it. New orders cannot reach it while it runs. Call delegate_wait next.
        """
        profile = profile or next(iter(self._scope.profiles), None)
        if profile and not self._scope.allows(profile):
            raise BoxError("invalid", f"Use one of the profiles {', '.join(self._scope.profiles)}.")
        async with self._connect() as client:
            if named := profile or (await client.call("hello"))["default_profile"]:
                check_passed(options, (await client.call("profile.show", name=named))["options"])
            cwd = await self._scope.directory(client, cwd)
            return await self._start(
                client,
                "worker.run",
                prompt=prompt,
                profile=profile,
                cwd=cwd,
                timeout_ms=timeout_seconds and timeout_seconds * 1000,
                # Where the profile would work in the user's folder itself, this overrides it.
                snapshot=True,
                **await _with_whole_paths(client, options, cwd),
            )

    async def delegate_status(self, id: Id | None = None) -> Answer:
        """A worker's state and progress. With no id: the open tasks, profiles and directories.

        `quiet` means that it has said nothing for a while, not that it has ended.
        """
        async with self._connect() as client:
            if id is not None:
                return await self._describe(client, id)
            profiles = (await client.call("profile.list"))["profiles"]
            return {
                "tasks": [answers.brief(t, t["worker"]) for t in await self._open_tasks(client)],
                "profiles": [
                    {key: profile[key] for key in ("name", "agent_type", "description")}
                    for profile in profiles
                    if self._scope.allows(profile["name"]) and not profile["error"]
                ],
                "directories": self._scope.roots,
            }

    async def delegate_wait(
        self,
        id: Id,
        context: Context,
        seconds: Annotated[float, Field(ge=0, le=MAX_WAIT_SECONDS)] = WAIT_SECONDS,
    ) -> Answer:
        """Wait up to `seconds` for a worker to end, and take its report.

        If `state` is still `running` or `quiet`, call this again.
        """
        async with self._connect() as client:
            _, id = await self._scope.locate(client, id)
            began = anyio.current_time()
            while True:
                left_ms = max(int((began + seconds - anyio.current_time()) * 1000), 0)
                worker = await client.wait(id, timeout_ms=min(left_ms, PROGRESS_MS))
                if worker["state"] != "running" or left_ms <= PROGRESS_MS:
                    return answers.full(await self._scope.task(client, id), worker)
                waited = anyio.current_time() - began
                await context.report_progress(waited, message=answers.doing(worker))

    @offer(OF_CONTINUE)
    async def delegate_continue(
        self,
        id: Id,
        text: Annotated[str | None, Field(description="A new requirement, if any.")] = None,
        comments: Annotated[
            list[LineComment] | None,
            Field(description="Review comments. The agent gets each with the code around it."),
        ] = None,
        **options: Any,
    ) -> Answer:
        """Start a follow-up in the same conversation and directory, and return its new id.

        Refused while the task's worker runs: wait for it, or cancel it first.
        """
        async with self._connect() as client:
            task = await self._scope.task(client, id)
            _refuse_if_open_in_terminal(task)
            await self._scope.check_continue(client, task, options)
            return await self._start(
                client,
                "task.continue",
                id=task["id"],
                text=text,
                comments=[it.model_dump(exclude_none=True) for it in comments or ()],
                **await _with_whole_paths(client, options, folder_of(task)),
            )

    async def delegate_check(self, id: Id) -> Answer:
        """Run a task's check on its files as they are now, with no agent, and return at once.

        Use it when `verdict` is `stale`. It applies nothing. Call delegate_wait on the new id.
        """
        async with self._connect() as client:
            task = await self._scope.task(client, id)
            _refuse_if_open_in_terminal(task)
            await self._scope.check_continue(client, task, {})
            return await self._start(client, "task.check", id=task["id"])

    async def delegate_cancel(self, id: Id) -> Answer:
        """Kill a worker and every process it started. Its files stay as they are.

        `cancelled` is true only once no process is left, and false if it was not running.
        """
        async with self._connect() as client:
            _, id = await self._scope.locate(client, id)
            return dict(await client.cancel(id))

    async def delegate_read(
        self,
        id: Id,
        path: Annotated[str | None, Field(description="Relative to its directory.")] = None,
        offset: Offset = 0,
    ) -> Answer:
        """Read a text file in a worker's directory; with no path, its report."""
        async with self._connect() as client:
            task, id = await self._scope.locate(client, id)
            if path is None:
                data = _report(await client.wait(id, timeout_ms=0))
                return _part(data[offset:], offset, len(data))
            await self._scope.check_folder(client, task)
            chunk = await client.call("worker.read", id=id, path=path, offset=offset)
            return _part(a2b_base64(chunk["data"]), offset, chunk["size"])

    async def delegate_diff(self, id: Id, paths: Paths = None, offset: Offset = 0) -> Answer:
        """What a task has changed so far: each file with its line counts, and the patch."""
        async with self._connect() as client:
            task = await self._scope.task(client, id)
            await self._scope.check_folder(client, task)
            asked, answer = {"id": task["id"], "paths": paths or None}, {}
            if not offset:
                changed = await client.call("task.changes", **asked)
                answer = {"totals": changed["totals"], "files": changed["files"][:MAX_FILES]}
                answer["warnings"] = answers.warnings(changed)
            chunk = await client.call("task.diff", **asked, offset=offset)
            return answer | _part(a2b_base64(chunk["data"]), offset, chunk["size"])

    async def delegate_apply(
        self,
        id: Id,
        paths: Paths = None,
        branch: Annotated[
            str | None, Field(description="Make this new branch instead, and change no file.")
        ] = None,
    ) -> Answer:
        """Bring the changes of a task that had `worktree` into the user's folder.

        It happens whole or not at all: a conflict changes nothing, and names the files. Work that
        has a reason to be held is refused, and so are ignored files: only the user can take those.
        """
        async with self._connect() as client:
            task = await self._scope.task(client, id)
            await self._scope.check_folder(client, task)
            if not branch:
                _refuse_to_apply_again(task)
            asked = {"id": task["id"], "paths": paths or None, "branch": branch}
            return answers.of_write(await client.call("task.apply", **asked, cautious=True))

    async def delegate_undo(
        self,
        id: Id,
        paths: Paths = None,
        last: Annotated[bool, Field(description="Only what its latest worker did.")] = False,
    ) -> Answer:
        """Take the applied changes of a task that you delegated back out of the user's folder.

        The user's later edits stay. A conflict with those changes nothing, and names the files.
        The task keeps its work, but only the user can apply that again.
        """
        async with self._connect() as client:
            task = await self._scope.task(client, id)
            await self._scope.check_own(client, task)
            asked = {"id": task["id"], "paths": paths or None, "last": last}
            return answers.of_write(await client.call("task.undo", **asked))

    async def delegate_rewind(self, id: Id) -> Answer:
        """Take a task that you delegated back to where its worker `id` left it.

        The task gets the files and the verdict of that moment, and its agent is told in the next
        follow-up. `changed` lists what that does to the task, and `files` the later work that
        leaves the user's folder. Nothing is discarded: name a later worker to go forward again.
        """
        async with self._connect() as client:
            task, number = await self._scope.locate(client, id)
            await self._scope.check_own(client, task)
            return answers.of_write(await client.call("task.rewind", id=number))

    async def delegate_close(
        self,
        id: Id,
        outcome: Literal["done", "dropped"] = "done",
        if_running: Literal["refuse", "stop", "leave"] = "refuse",
    ) -> Answer:
        """Close a task once its report is dealt with, or it is no longer wanted."""
        async with self._connect() as client:
            task, id = await self._scope.locate(client, id)
            if task["state"] == "open" and if_running != "leave":
                _refuse_if_open_in_terminal(task)
            try:
                task = await client.call(
                    "task.close", id=id, outcome=outcome, if_running=if_running
                )
            except BoxError as error:
                if error.kind != "still_running" or if_running != "refuse":
                    raise
                task = await self._scope.task(client, id)
                _refuse_if_open_in_terminal(task)
                question = closing_question(task["worker"])
                advice = 'Call again with if_running "stop" or "leave", or wait with delegate_wait.'
                raise BoxError(error.kind, f"{question} {advice}") from None
            return answers.closed(task)

    async def _describe(self, client: AsyncClient, id: int | str) -> Answer:
        task, number = await self._scope.locate(client, id)
        return answers.full(task, await client.status(number))

    async def _start(self, client: AsyncClient, method: str, /, **params: Any) -> Answer:
        try:
            worker = await client.call(method, roots=self._scope.roots, keep_check=True, **params)
        except BoxError as error:
            if error.kind not in ("busy", "still_running") or "running" not in error.data:
                raise
            raise BoxError(error.kind, await self._waiting_on(client, error)) from None
        return answers.full(await client.call("task.status", id=worker["id"]), worker)

    async def _waiting_on(self, client: AsyncClient, refusal: BoxError) -> str:
        named = []
        for number in refusal.data["running"]:
            try:
                task = await self._scope.task(client, number)
                named.append(f"#{number} ({task['worker']['agent_type']}: {task['title']})")
            except BoxError:
                named.append(f"#{number} (the user's own, out of your reach)")
        why = (
            "no more workers may run at once, and there is no queue"
            if refusal.kind == "busy"
            else "new orders cannot reach a running worker"
        )
        return (
            f"Nothing was started: {why}. Waiting on {' and '.join(named)}. "
            "Use delegate_wait or delegate_cancel, then try again."
        )

    async def _open_tasks(self, client: AsyncClient) -> list[Task]:
        tasks: list[Task] = []
        before = None
        while True:
            page = await client.call("task.list", before=before)
            tasks += filter(self._scope.holds, page["tasks"])
            if not page["more"] or len(tasks) >= MAX_LISTED:
                return tasks[:MAX_LISTED]
            before = page["tasks"][-1]["id"]


async def _with_whole_paths(client: AsyncClient, options: Answer, start: str) -> Answer:
    """The supervisor tests each attachment against the roots, on the file that it opens."""
    paths = [
        await client.path(it) if ntpath.splitdrive(it)[0] else posixpath.join(start, it)
        for it in options.get("attach") or ()
    ]
    return options | {"attach": paths or None}


def _refuse_if_open_in_terminal(task: Task) -> None:
    """No tool can wait for a person's session or end it, so the way out is the user's."""
    if task["opened"]:
        raise BoxError(
            "still_running",
            f"Task #{task['id']} is open in a terminal, where the user has taken it over. "
            "Nothing was changed. Ask the user to leave it there, then try again.",
        )


def _refuse_to_apply_again(task: Task) -> None:
    """What a private copy neither applied nor holds, the user has taken back."""
    if task["workspace"] == "copy" and task["wait"] != "open" and not is_held(task):
        raise BoxError(
            "conflict",
            f"Task #{task['id']} has nothing waiting: its changes were applied when it ended. "
            "Only the user can bring back those that they have removed since.",
        )


def _report(worker: Worker) -> bytes:
    if worker["state"] == "running":
        raise BoxError("still_running", f"#{worker['id']} has no report yet. Use delegate_wait.")
    if worker["report"] is None:
        cause = for_model(message_at(worker, "error")) or worker["state"]
        raise BoxError("not_found", f"#{worker['id']} left no report ({cause}).")
    return worker["report"].encode()


def _part(data: bytes, offset: int, size: int) -> Answer:
    """The first `READ_BYTES` of `data`, ending on a whole character."""
    data = data[:READ_BYTES]
    text, used = codecs.utf_8_decode(data, "replace", offset + len(data) >= size)
    more = {"next_offset": offset + used} if offset + used < size else {}
    return {"text": text, "size": size, **more}
