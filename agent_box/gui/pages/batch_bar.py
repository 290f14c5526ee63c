"""How far the batch is, above the list of tasks."""

from collections.abc import Callable

from agent_box.text import gui_task as words
from agent_box.text.batch import PROGRESS
from agent_box.text.messages import for_window

from ..model.batch import BatchRun
from ..widgets.controls import Button, MessageBar

SHOWN_ERRORS = 3


class BatchBar(MessageBar):
    def __init__(
        self,
        batch: BatchRun,
        edit: Callable[[list[str]], object],
        compare: Callable[[list[int]], object],
    ) -> None:
        def take_back() -> None:
            prompts = batch.not_started
            batch.forget()
            edit(prompts)

        def started() -> list[int]:
            return [job.worker["id"] for job in batch.jobs if job.worker]

        buttons = {
            "compare": Button(words.BATCH_RESULTS(), lambda: compare(started())),
            "edit": Button(words.EDIT_JOBS(), take_back),
            "dismiss": Button(words.DISMISS(), batch.forget),
            "stop": Button(words.STOP_BATCH(), batch.stop, "danger"),
        }
        super().__init__(*buttons.values())
        self.buttons, self._batch = buttons, batch
        batch.changed.connect(self.refresh)

    def refresh(self) -> None:
        batch, jobs = self._batch, self._batch.jobs
        running, waiting = (sum(it.is_running for it in jobs), sum(it.is_waiting for it in jobs))
        started, left = sum(bool(it.worker) for it in jobs), len(batch.not_started)
        refused = [
            words.JOB_REFUSED(number=it.number, reason=for_window(it.error))
            for it in jobs
            if it.error
        ]
        if batch.is_running:
            ended = len(jobs) - running - waiting
            said = [PROGRESS(ended=ended, count=len(jobs), running=running, waiting=waiting)]
            said += [words.KEEP_WINDOW_OPEN()] if waiting else []
        elif left:
            said = [batch.problem or "", words.JOBS_LEFT(count=left)]
        else:
            said = [batch.problem or words.BATCH_ENDED()] if jobs else []
        is_over = not batch.is_running
        shown = {
            "compare": is_over and started > 1,
            "edit": is_over and left > 0,
            "dismiss": is_over and not left,
            "stop": batch.is_running,
        }
        for name, button in self.buttons.items():
            button.setVisible(shown[name])
        self.show_messages(
            [*said, *refused[:SHOWN_ERRORS]], "warn" if is_over and left else "muted"
        )
