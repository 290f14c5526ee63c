"""The user's git hooks. They often run the project's code, so they run in the task's sandbox."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agent_box.core.agents.base import Command
from agent_box.core.host.paths import within
from agent_box.text.messages import Wording, common
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...changes.git.scripts import write_list
from ...changes.holds import obeyed
from ...changes.landing.drafts import Draft, as_hooks_left_it
from ...common.shell import read_script
from ...common.threads import in_thread
from ...process.pipes import Pipe
from ...process.sandboxed import Program, run_sandboxed
from ...requests import WorkerRequest
from ...requests.sandboxes import PlannedSandbox, plan_sandbox
from ...workspace.copying.task_copy import TaskCopy
from ...workspace.logged import LoggedWorkspace
from ...workspace.throwaway import Throwaway
from ..context import Context
from ..network import WorkerNetwork
from .copies import copy_with
from .users_git import UsersGit

COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
OUTPUT_BYTES = 2500
OUT_OF_REACH = 90  # the exit code of hooks.sh

_HOOKS = ["/bin/sh", "-ec", read_script(__file__, "hooks.sh"), "sh"]
_GIVEN = "agent-box"  # in the copy's `.git`: what the script reads and writes


@dataclass
class Hooks:
    context: Context
    request: WorkerRequest
    workspace: LoggedWorkspace
    git: UsersGit
    network: WorkerNetwork
    on_report: Callable[[Any], object] = lambda report: None  # from the sandbox's proxy
    on_output: Callable[[bytes], object] = lambda data: None

    async def has(self, names: Sequence[str]) -> bool:
        """Newer releases of git also take hooks from their settings."""
        settings = self.git.settings
        events = {it for key, it in settings if key.startswith("hook.") and key.endswith(".event")}
        return bool(events.intersection(names) or await in_thread(lambda: self._files(names)))

    async def commit(self, draft: Draft, before: str) -> Draft:
        """`draft` as `git commit` makes it. The hooks are those of the commit `before`.

        Raises `BoxError` if one refuses.
        """
        if not await self.has(COMMIT_HOOKS):
            return draft
        scripts = self.context.scripts(self.request.client_env)
        async with copy_with(self.workspace, scripts, draft) as copy:
            given = await self._give(copy, COMMIT_HOOKS, before, {"message": draft.message})
            await self._run(copy, COMMIT_HOOKS, [], messages.HOOK_REFUSED_COMMIT)

            def take(own: TaskCopy) -> Draft:
                if given.is_symlink():
                    raise BoxError("conflict", messages.HOOK_REFUSED_COMMIT())
                return as_hooks_left_it(own.task, draft, given)

            return await self.workspace.with_copy(scripts, take)

    async def before_push(
        self, draft: Draft, commit: str, before: str, arguments: Sequence[str], refs: str
    ) -> None:
        """Raises `BoxError` if `pre-push` refuses. It gets `arguments`, and reads `refs`."""
        if await self.has(["pre-push"]):
            scripts = self.context.scripts(self.request.client_env)
            async with copy_with(self.workspace, scripts, draft, commit) as copy:
                await self._give(copy, ["pre-push"], before, {"refs": os.fsencode(refs)})
                await self._run(copy, ["pre-push"], arguments, messages.HOOK_REFUSED_PUSH)

    async def run_in(self, copy: Throwaway, argv: Sequence[str], ro: Collection[str] = ()) -> "Run":
        """Run a command with what the task's check would have, and `ro` besides."""
        settings = self.request.settings.copy()
        settings["options"] = {
            **settings["options"],
            "ro": [*settings["options"].get("ro", ()), *ro],
        }
        request = replace(self.request, workspace=copy, settings=settings)
        run = Run(self, await in_thread(lambda: plan_sandbox(request, Command(argv), profile=None)))
        await run_sandboxed(self.context.spawner, run.planned.sandbox, run)
        return run

    @property
    def _folder(self) -> str:
        repository, home = self.git.repository, self.git.programs.env["HOME"]
        named = self.git.get("core.hookspath", f"{repository.common_dir}/hooks")
        return os.path.join(
            repository.folder, home + named[1:] if named.startswith("~/") else named
        )

    def _files(self, names: Sequence[str]) -> dict[str, str]:
        """The path of each of these hooks that git would run."""
        paths = {name: os.path.join(self._folder, name) for name in names}
        return {n: it for n, it in paths.items() if os.path.isfile(it) and os.access(it, os.X_OK)}

    def _outside_project(self, names: Sequence[str]) -> set[str]:
        """What the sandbox must show for hooks that are kept elsewhere, or are linked to there."""
        top, common_dir = self.git.repository.folder, self.git.repository.common_dir
        folder = os.path.normpath(self._folder)
        if within(folder, top) and not within(folder, common_dir):
            return set()  # A worker may have written these links.
        paths = {os.path.realpath(it) for it in self._files(names).values()}
        # A folder with `hook` in its name is shown whole, for the hooks' helpers.
        paths = {os.path.dirname(it) if "hook" in it.split("/")[-2].lower() else it for it in paths}
        return {it for it in paths if not (within(it, top) or within(it, common_dir))}

    async def _give(
        self, copy: Throwaway, names: Sequence[str], before: str, files: dict[str, bytes]
    ) -> Path:
        given = Path(copy.folders.git, _GIVEN)

        def write(own: TaskCopy) -> None:
            if own.layout.shown:
                raise BoxError("invalid", messages.HOOKS_CANNOT_RUN())
            given.mkdir()
            task = own.task
            changed = {task.prefix + path for path, it in task.changes().items() if it.is_shown}
            write_list(given / "settings", obeyed(task, changed) if before else ())
            write_list(given / "hooks", map(os.fsencode, self._files(names)), b"\n")
            for name, data in {**files, "before": before.encode()}.items():
                (given / name).write_bytes(data)

        await self.workspace.with_copy(self.context.scripts(self.request.client_env), write)
        return given

    async def _run(
        self, copy: Throwaway, names: Sequence[str], arguments: Sequence[str], refusal: Wording
    ) -> None:
        top = self.git.repository.folder
        shown = await in_thread(lambda: self._outside_project(names))
        run = await self.run_in(copy, [*_HOOKS, top, f"{top}/.git/{_GIVEN}", *arguments], shown)
        if run.exit_code == OUT_OF_REACH:
            raise BoxError("sandbox", messages.HOOK_IS_OUT_OF_REACH(hook=run.output))
        if run.exit_code:
            raise BoxError("conflict", common.WITH_OUTPUT(message=refusal(), output=run.output))


@dataclass
class Run(Program):
    hooks: Hooks
    planned: PlannedSandbox
    exit_code: int = 0
    tail: bytes = b""
    merges_output = True

    @property
    def output(self) -> str:
        return self.tail.decode(errors="replace").replace("\0", "\ufffd").strip()

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        if authority := self.planned.authority:
            spec, hooks = self.planned.spec, self.hooks
            proxy = hooks.network.for_step(init_pid, spec, authority, hooks.on_report, None)
            await companions.enter_async_context(proxy)

    async def read_stdout(self, pipe: Pipe) -> None:
        while data := await pipe.read():
            self.tail = (self.tail + data)[-OUTPUT_BYTES:]
            self.hooks.on_output(data)

    read_stderr = read_stdout

    def ended(self, exit_code: int, *, killed: bool) -> None:
        self.exit_code = exit_code
