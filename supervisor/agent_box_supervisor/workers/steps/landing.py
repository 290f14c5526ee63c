"""`land`: merge the task with a branch's tip, check that, commit it, and push it if asked.

The branch moves once, from the tip that was checked to a commit of the very tree that passed. A
kill before that leaves the user's repository with some unused objects, and nothing else. If the
branch has moved meanwhile, it all begins again.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar

import anyio
import anyio.lowlevel

from agent_box.core.launch.compose import client_umask
from agent_box.text.messages import common
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.objects import Check, Landing, Stage

from ...changes.entries import some
from ...changes.landing import attempts
from ...changes.landing.attempts import Attempt
from ...changes.landing.drafts import Draft
from ...changes.landing.git_trees import remote_state, set_ref
from ...changes.task import TaskChanges
from ...requests import WorkerRequest
from ...requests.commit_messages import SUBJECT_CHARS
from ...requests.request import LandingOrders
from ...store import records
from ...workspace.logged import LoggedWorkspace
from ..landing import texts
from ..landing.delivery import Delivery, plan_delivery
from ..landing.hooks import Hooks
from ..landing.remotes import push
from ..landing.signing import write_commit
from ..landing.users_git import open_users_git
from ..live_worker import LiveWorker, Result
from ..proxy_reports import handle_proxy_report
from .base import Step
from .landing_check import LandingCheck

T = TypeVar("T")

TRIES = 5


class LandingStep(Step):
    worker: LiveWorker
    hooks: Hooks
    progress: Landing

    def __init__(self, request: WorkerRequest, orders: LandingOrders) -> None:
        super().__init__(request)
        assert isinstance(request.workspace, LoggedWorkspace), "its request has seen to that"
        self.workspace, self.orders = request.workspace, orders

    async def run(self, worker: LiveWorker) -> None:
        """What shows before anything runs that the landing cannot work refuses the request."""
        self.worker, request = worker, self.request
        attempt = await self._merge()
        git = await open_users_git(request, attempt.top)
        on_report = partial(handle_proxy_report, worker)
        self.hooks = Hooks(
            worker.context, request, self.workspace, git, worker.network, on_report, self._show
        )
        delivery = None
        if self.orders.push or self.orders.pr:
            new_branch = attempt.target.name if self.orders.pr else None
            delivery = await plan_delivery(git, attempt.onto, new_branch)
        self.progress = Landing(branch=attempt.target.name, commit=None, pushed=False, url=None)
        worker.findings.facts["landing"] = self.progress
        await worker.take_number()
        worker.announce_start()
        try:
            attempt, draft, commit = await self._land(attempt)
            if delivery:
                await self._deliver(delivery, attempt, draft, commit)
            # A stop now comes too late, and must not say that it kept the task from landing.
            with anyio.CancelScope(shield=True):
                await worker.write(records.close, request.task, "done", request.by)
        except BoxError as error:
            worker.result = Result(failed=True, exit_code=1, error=self._with_progress(error))
        else:
            worker.result = Result(exit_code=0)
        self.finished = True

    async def _land(self, attempt: Attempt) -> tuple[Attempt, Draft, str]:
        for _ in range(TRIES):
            draft, commit = await self._commit(attempt)
            await anyio.lowlevel.checkpoint()
            with anyio.CancelScope(shield=True):
                if await self._publish(attempt, draft, commit):
                    return attempt, draft, commit
            self.worker.warn(messages.BRANCH_MOVED(branch=attempt.target.name))
            attempt = await self._merge(attempt.onto)
        raise BoxError("conflict", messages.BRANCH_KEEPS_MOVING(branch=attempt.onto, tries=TRIES))

    async def _merge(self, onto: str | None = None) -> Attempt:
        orders, number = self.orders, self.request.task or 0
        name = partial(texts.branch_name, number, orders.message) if orders.pr else None
        merge = partial(attempts.begin, onto=onto or orders.onto, new_name=name, umask=self._umask)
        return await self.workspace.review(self.worker.scripts, lambda copy: merge(copy.task))

    async def _commit(self, attempt: Attempt) -> tuple[Draft, str]:
        """Returns a commit whose tree has passed the check. No ref has it yet."""
        worker, target = self.worker, attempt.target
        parents = [target.tip] if target.tip else []
        draft = Draft(target.ref, parents, attempt.merged.tree, texts.tidy(self.orders.message))
        if failed := await self._failed_check(draft):
            exit_code, task = failed["exit_code"], self.request.task
            error = messages.CHECK_FAILED_ON_BRANCH(
                task=task, branch=attempt.onto, exit_code=exit_code
            )
            raise BoxError("conflict", error)
        if not attempt.merged.is_new:
            return draft, target.tip
        self._announce("commit", messages.COMMIT_STAGE(branch=target.name))
        draft = await self.hooks.commit(draft, target.tip)
        if draft.by_hooks:
            worker.warn(messages.HOOKS_CHANGED_FILES(files=some(draft.by_hooks)))
            if failed := await self._failed_check(draft):
                error = messages.HOOKS_BROKE_THE_CHECK(files=some(draft.by_hooks))
                raise BoxError(
                    "conflict", common.WITH_OUTPUT(message=error, output=failed["output"])
                )
        return draft, await write_commit(self.hooks.git, draft)

    async def _failed_check(self, draft: Draft) -> Check | None:
        if not (command := self.request.check):
            return None
        check = await LandingCheck(self.worker, self.workspace, command).run(draft)
        return check if check["verdict"] == "failed" else None

    async def _publish(self, attempt: Attempt, draft: Draft, commit: str) -> bool:
        """False if the branch is no longer where it was checked."""
        worker, request = self.worker, self.request
        has_landed, warnings = await self._in_task(
            lambda task: attempts.publish(task, attempt, draft.tree, commit, self._umask)
        )
        for warning in warnings:
            worker.warn(warning)
        if not has_landed:
            return False
        self.progress["commit"] = commit
        await self._save_progress()
        await worker.write(
            records.note, request.task, "landed", worker.id, request.by, attempt.target.name
        )
        return True

    async def _deliver(
        self, delivery: Delivery, attempt: Attempt, draft: Draft, commit: str
    ) -> None:
        git, remote, tip = self.hooks.git, delivery.remote, attempt.target.tip
        self._announce("push", messages.PUSH_STAGE(remote=remote.name))
        unpushed, tracked = await self._in_task(lambda task: remote_state(task, attempt.onto))
        pushed = tracked.get(delivery.tracking_ref, "0" * len(commit))
        refs = f"{os.fsdecode(draft.ref)} {commit} {remote.ref} {pushed}\n"
        await self.hooks.before_push(draft, commit, tip, delivery.hook_arguments(git), refs)
        await push(git, remote, commit, tip, tracked)
        with anyio.CancelScope(shield=True):
            self.progress["pushed"] = True
            await self._save_progress()
            # This is also how `undo` knows that the commit must stay.
            await self._in_task(
                lambda task: set_ref(task, os.fsencode(delivery.tracking_ref), commit)
            )
        if not delivery.pull_requests:
            return
        if unpushed:
            self.worker.warn(messages.PULL_REQUEST_HOLDS_MORE(branch=attempt.onto))
        message = draft.message.decode(errors="replace")
        check = self.worker.findings.facts.get("check")
        text = texts.pull_request_text(message, self.orders.report, check)
        title = message.partition("\n")[0][:SUBJECT_CHARS]
        url = await delivery.pull_requests.open(
            attempt.target.name, delivery.base, title, text, attempt.url
        )
        with anyio.CancelScope(shield=True):
            self.progress["url"] = url
            await self._in_task(lambda task: attempts.note_pull_request(task, url))

    def _with_progress(self, error: BoxError) -> str:
        if not (commit := self.progress["commit"]):
            return error.message
        wording = messages.COMMITTED_NOT_PUSHED
        if self.progress["pushed"]:
            wording = messages.PUSHED_WITHOUT_PULL_REQUEST
        return wording(commit=commit[:12], branch=self.progress["branch"], reason=error.message)

    @property
    def _umask(self) -> int:
        return client_umask(self.request.client_env) or 0

    async def _in_task(self, work: Callable[[TaskChanges], T]) -> T:
        return await self.workspace.with_copy(self.worker.scripts, lambda copy: work(copy.task))

    async def _save_progress(self) -> None:
        """After a crash, the worker's row then says how far it got."""
        worker = self.worker
        await worker.write(records.save_facts, worker.id, worker.findings.facts.copy())

    def _announce(self, name: Literal["commit", "push"], text: str) -> None:
        assert self.worker.reporter
        stage: Stage = {"name": name, "attempt": 1, "attempts": 1}
        self.worker.reporter.begin_program()
        self.worker.reporter.emit({"kind": "notice", "code": "stage", "text": text, "stage": stage})

    def _show(self, data: bytes) -> None:
        assert self.worker.reporter
        self.worker.reporter.emit_output("stderr", data)
