"""The step that runs an agent: it moves bytes between the agent's pipes and its conversation."""

import os
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from copy import deepcopy
from functools import partial
from math import inf
from typing import Any

import anyio

from agent_box.core import profiles
from agent_box.core.agents import agent_for
from agent_box.core.agents.attachments import Attached, paragraph_naming
from agent_box.core.agents.base import Conversation, Job
from agent_box.core.launch.compose import user_home
from agent_box.core.launch.task_home import ATTACHMENTS_FOLDER
from agent_box.text.messages import event_log, quota, running
from agent_box_protocol.framing import LineSplitter, Oversized
from agent_box_protocol.objects import EventBody, Stage

from ...common.paths import as_text
from ...common.repeatable_event import RepeatableEvent
from ...common.size_limits import shorten_event
from ...common.threads import in_thread
from ...process.pipes import Pipe
from ...requests import WorkerRequest, attachments
from ...requests.sandboxes import PlannedSandbox, plan_sandbox
from ..live_worker import LiveWorker, Result
from ..spending import BY_AGENT
from .base import SandboxStep, Step
from .waiting import WaitingStep

MAX_LINE_BYTES = 7 * 1024 * 1024
MAX_UNSENT_BYTES = 64 * 1024 * 1024
PAUSE_SECONDS = 0.3
LINGER_SECONDS = 10
START_ALONE_SECONDS = 30
# A reset time further in the past than this belongs to an earlier limit. Waiting for it would
# restart the agent in a busy loop.
STALE_SECONDS = 1
MAX_NAMED = 20
MERGED = "The project's newer commits were merged in. They change {files}."
CONFLICTS = (
    "The user's changes conflict with yours. Resolve the merge conflicts first, and `git add` each "
    "file: {files}."
)
AFTER_LIMIT = "A usage limit interrupted you, and is now lifted. Go on with this:\n\n"


class AgentStep(SandboxStep):
    uses_stdin = True
    stage_name = running.AGENT_STAGE
    _conversation: Conversation
    _is_limited = False
    _attached: Sequence[Attached] = ()

    def __init__(self, request: WorkerRequest, prompt: str, resume: dict[str, Any] | None) -> None:
        """`resume` names the conversation to go on with, and is None for a new one."""
        super().__init__(request)
        self.prompt = prompt
        self._resume = resume
        self._changed = RepeatableEvent()
        self._conversation_named = anyio.Event()  # also set if the agent ends without naming one

    @property
    def _is_first_run(self) -> bool:
        return not self.stage or self.stage["attempt"] == 1

    def tell(self, *notes: str) -> None:
        """Add paragraphs to the prompt. A slash command would take them for its argument."""
        if not self.request.slash:
            self.prompt = "\n\n".join([self.prompt, *notes])

    def tell_of_merge(self, merged: list[bytes], conflicts: list[bytes]) -> None:
        """Add to the prompt what came into the task's files from the user's."""
        notes = [MERGED.format(files=_listed(merged))] if merged else []
        notes += [CONFLICTS.format(files=_listed(conflicts))] if conflicts else []
        self.tell(*notes)

    async def take_attachments(self, worker: LiveWorker) -> None:
        """Copy the request's attachments into the task, and name the copies in the prompt."""
        request = self.request
        if not (request.attachments and request.profile):
            return
        if not worker.numbered.is_set():
            await worker.take_number()
        assert worker.start.task
        folder = request.home.worker(worker.start.task, ATTACHMENTS_FOLDER, str(worker.id))
        inline = request.profile.agent.takes_images_inline
        self._attached = await in_thread(
            partial(attachments.keep, request.attachments, folder, inline=inline)
        )
        self.tell(paragraph_naming(self._attached))

    def plan(self) -> PlannedSandbox:
        request = self.request
        profile, options = request.profile, request.options
        assert profile, "a request with a prompt has a profile"
        agent, home = profile.agent, user_home(request.client_env)
        folder = request.home.worker(request.workspace.task or 0, ATTACHMENTS_FOLDER)
        job = Job(
            prompt=self.prompt,
            cwd=request.workspace.inside_path,
            profile=profile.name,
            model=options.get("model"),
            agent_args=options.get("agent_args", ()),
            resume=self._resume,
            # Only the user's own prompt can be a slash command, never a failed check's output.
            slash=request.slash and self.prompt == request.prompt,
            timezone={**request.client_env, **profile.env, **request.env}.get("TZ"),
            attached=self._attached,
            attachments_folder=folder if os.path.isdir(folder) else None,
        )
        agent.check(job)
        self._conversation = agent.conversation(job)
        planned = plan_sandbox(request, agent.headless(job, home), profile)
        visible = [job.cwd, *options.get("ro", []), *options.get("rw", [])]
        planned.warnings.extend(profiles.broken_links(profile, home, visible))
        if planned.spec.net == "none" and not planned.spec.gateway:
            planned.warnings.append(running.MODEL_OUT_OF_REACH())
        return planned

    def started(self) -> None:
        super().started()
        self.worker.agent_runs.begin()

    async def at_gate(self, init_pid: int, companions: AsyncExitStack) -> None:
        context, start = self.worker.context, self.worker.start
        if agent_for(start.agent_type).starts_alone:
            name, turn = ("starting", start.profile), anyio.Event()
            hold = context.locks.hold_until
            context.tasks.start_soon(
                hold, name, turn, self._conversation_named, START_ALONE_SECONDS
            )
            await turn.wait()
        await super().at_gate(init_pid, companions)

    def stage_notice(self, stage: Stage) -> EventBody:
        notice = super().stage_notice(stage)
        return notice if self._is_first_run else {**notice, "prompt": self.prompt}

    async def drive(self, stdin: Pipe) -> None:
        async with anyio.create_task_group() as group:
            group.start_soon(self._write_stdin, stdin)
            await self._until_it_lingers()
            group.cancel_scope.cancel()
        self.finished = True  # The agent is now killed, and judged by the result that it gave.

    async def read_stdout(self, pipe: Pipe) -> None:
        conversation, lines, pause = self._conversation, LineSplitter(MAX_LINE_BYTES), inf
        stored = None
        while True:
            with anyio.move_on_after(pause) as quiet:
                data = await pipe.read()
            if quiet.cancelled_caught:
                if pause == conversation.idle_timeout:
                    conversation.on_idle_timeout()
                    self._changed.notify()
                self._emit(conversation.flush())
                pause = conversation.idle_timeout or inf
                continue
            for line in lines.feed(data or b"\n"):
                events = self._events_of(line)
                # Store the conversation before its events are shown. Any work that a watcher has
                # seen can then be continued after a crash.
                if conversation.resume_state is not None and conversation.resume_state != stored:
                    stored = deepcopy(conversation.resume_state)
                    self._conversation_named.set()
                    await self.worker.remember(stored)
                self._emit(events)
            if len(conversation.outbox) > MAX_UNSENT_BYTES:
                conversation.outbox.clear()  # The agent asks without end, and reads no answer.
            self._changed.notify()
            if not data:
                self._emit(conversation.flush())
                return
            await self.reporter.make_room()
            pause = PAUSE_SECONDS

    async def read_stderr(self, pipe: Pipe) -> None:
        while data := await pipe.read():
            shown, events = self._conversation.feed_stderr(data)
            if shown:
                self.reporter.emit_output("stderr", shown)
            self._emit(events)
            self._changed.notify()
            await self.reporter.make_room()

    def ended(self, exit_code: int, *, killed: bool) -> None:
        self._conversation_named.set()
        self._emit(self.worker.agent_runs.end())
        super().ended(exit_code, killed=killed)

    def judge(self, exit_code: int, *, killed: bool) -> Result:
        """An agent's exit code may mislead, so the result that it printed decides."""
        stderr = self.reporter.stderr_tail
        outcome = self._conversation.outcome(None if killed else exit_code, stderr)
        worker, error = self.worker, outcome.error
        if not killed or self.finished:
            resets_at = worker.limit_resets_at or outcome.resets_at
            worker.note_limit(resets_at if error else None)
            self._is_limited = outcome.limited or bool(error and resets_at)
        return Result(bool(error), exit_code, outcome.report or worker.result.report, error)

    def following(self, worker: LiveWorker, rest: list[Step]) -> list[Step]:
        if not (self._is_limited and self.request.options.get("wait_for_limit")):
            resets_at = worker.limit_resets_at
            if (
                worker.tally
                and worker.result.failed
                and resets_at
                and not worker.outlasts(resets_at)
            ):
                worker.result.error = worker.late_reset_error(resets_at)
            return super().following(worker, rest)
        if (resets_at := worker.limit_resets_at) is None or resets_at < time.time() - STALE_SECONDS:
            worker.warn(quota.LIMIT_RESET_TIME_UNKNOWN())
            return []
        if not worker.outlasts(resets_at):
            worker.result.error = worker.late_reset_error(resets_at)
            return []
        is_repeat = worker.resume_state is not None and not self.prompt.startswith(
            (AFTER_LIMIT, "/")
        )
        prompt = AFTER_LIMIT + self.prompt if is_repeat else self.prompt
        again = AgentStep(self.request, prompt, worker.resume_state)
        again._attached = self._attached
        again.stage = self.stage or {"name": "agent", "attempt": 1, "attempts": 1}
        return [WaitingStep(self.request, resets_at), again, *rest]

    async def _write_stdin(self, stdin: Pipe) -> None:
        """Runs until the agent has been told everything, then closes its stdin."""
        conversation = self._conversation
        while conversation.outbox or not conversation.input_complete:
            if conversation.outbox:
                data = bytes(conversation.outbox)
                conversation.outbox.clear()
                await stdin.write(data)
            else:
                await self._changed.wait()
        stdin.close()

    async def _until_it_lingers(self) -> None:
        """Returns when the agent has stayed on for a while after finishing all its work."""
        while True:
            while not self._conversation.settled:
                await self._changed.wait()
            with anyio.move_on_after(LINGER_SECONDS) as grace:
                while self._conversation.settled:
                    await self._changed.wait()
            if grace.cancelled_caught:
                return

    def _events_of(self, line: bytes) -> list[EventBody]:
        text = line.decode(errors="replace")
        if isinstance(line, Oversized):
            text = event_log.AGENT_LINE_CUT(mib=MAX_LINE_BYTES >> 20, start=text)
            return [{"kind": "notice", "code": "unparsed", "text": text}]
        return self._conversation.feed(text)

    def _emit(self, events: list[EventBody]) -> None:
        for event in events:
            if event["kind"] == "notice" and event.get("code") == "warning":
                self.worker.warn(event["text"])
            elif event["kind"] != "usage" or not self.worker.tally:
                if event["kind"] == "usage":
                    self.worker.findings.facts["meter"] = BY_AGENT
                self.reporter.emit(shorten_event(self.worker.agent_runs.adjust(event)))


def _listed(paths: list[bytes]) -> str:
    more = f" and {len(paths) - MAX_NAMED} more" if len(paths) > MAX_NAMED else ""
    return ", ".join(map(as_text, paths[:MAX_NAMED])) + more
