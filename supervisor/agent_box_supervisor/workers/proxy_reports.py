"""Acts on what a worker's proxy reports: refused hosts, spending, and usage limits."""

import time
from typing import Any

from agent_box.core.proxy.gateway import Tally
from agent_box.text.messages import common, gateway, quota
from agent_box_protocol.messages import message_at

from . import spending
from .live_worker import LiveWorker
from .stopping import Stop


def handle_proxy_report(worker: LiveWorker, report: str | dict[str, Any]) -> None:
    """`report` is one line from the proxy, or the message that the proxy has ended."""
    match report:
        case str():
            worker.warn_of_blocked_host(report)
        case {"blocked": body}:
            worker.warn_of_blocked_host(message_at(body, "text"))
        case {"warning": body}:
            worker.warn(message_at(body, "text"))
        case {"stop": body}:
            worker.stopper.request(Stop("failed", error=message_at(body, "text")))
        case {"tally": tally}:
            report_spending(worker, tally)
        case {"incomplete": _}:
            _warn_of_uncounted_reply(worker)
        case {"limit": resets_at}:
            _handle_usage_limit(worker, resets_at, is_certain=report.get("is_certain", False))


def report_spending(worker: LiveWorker, tally: Tally) -> None:
    assert worker.reporter
    worker.tally, worker.findings.facts["meter"] = tally, tally["meter"]
    if tally.get("has_unpriced_extras"):
        worker.warn(gateway.EXTRAS_HAVE_NO_PRICE())
    usage = spending.usage_of(tally)
    worker.reporter.emit({"kind": "usage", "usage": usage, "meter": tally["meter"]})


def _warn_of_uncounted_reply(worker: LiveWorker) -> None:
    warning = quota.FIGURES_ARE_LOWER_BOUNDS()
    if worker.tally and worker.tally["meter"]["budget"]:
        warning = common.SENTENCES(messages=[warning, quota.BUDGET_USES_ESTIMATES()])
    worker.warn(warning)


def _handle_usage_limit(worker: LiveWorker, resets_at: float | None, *, is_certain: bool) -> None:
    """Announce a long wait, and stop a worker whose time limit would come before the reset.

    Unless it `is_certain` that the limit holds up the conversation, the agent decides.
    """
    assert worker.reporter
    worker.note_limit(resets_at)
    if resets_at and resets_at - time.time() >= spending.LONG_WAIT_SECONDS:
        text = quota.PROVIDER_ASKS_TO_WAIT(time=worker.clock_time(resets_at))
        worker.reporter.emit({"kind": "notice", "code": "retry", "text": text})
        if is_certain and not worker.outlasts(resets_at):
            worker.stopper.request(Stop("failed", error=worker.late_reset_error(resets_at)))
