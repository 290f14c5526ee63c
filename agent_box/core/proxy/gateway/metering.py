"""Follows each model call from its start to its end, and tells the supervisor what it finds."""

import asyncio
import time
from collections.abc import Mapping
from threading import Thread

from agent_box_protocol.errors import BoxError

from ..peer import Refusal
from ..reports import Report, text_report
from . import GatewaySettings
from .formats import Call, Reply, Tokens
from .limits import LimitWatch, reset_time
from .spending import Request, SpendingTracker, no_price

# How long a request waits once the budget is spent. The supervisor stops the worker meanwhile, so
# the worker's error names the budget and not the agent's reaction to a refusal.
STOP_SECONDS = 5
MAX_WARNINGS = 20


class Meter:
    def __init__(self, settings: GatewaySettings, report: Report | None) -> None:
        """`report` reaches the supervisor, if there is one. Raises `BoxError`."""
        self.has_budget = bool(settings["max_tokens"] or settings["max_cost"])
        self.is_on = settings["meters"]
        self._spending = SpendingTracker(settings)
        self._report = report or (lambda _: None)
        self._is_supervised = report is not None
        self._limits = LimitWatch()
        self._warnings: set[str] = set()
        prices = self._spending.prices_at(settings["routes"][0]["upstream"])
        model = settings["model"]
        if settings["max_cost"] and model and prices.cost(Tokens(), model) is None:
            raise BoxError("invalid", no_price(model))
        # The price list loads while the agent starts.
        Thread(target=prices.cost, args=(Tokens(), ""), daemon=True).start()

    def warn(self, message: str) -> None:
        if message not in self._warnings and len(self._warnings) < MAX_WARNINGS:
            self._warnings.add(message)
            self._report(text_report("warning", message))

    async def check_budget(self, call: Call, upstream: str) -> None:
        """Raises `Refusal` once it is spent."""
        if not call.is_free and (why := self._spending.refusal(call.model, upstream)):
            self._report(text_report("stop", why))
            if self._is_supervised:
                await asyncio.sleep(STOP_SECONDS)
            # Each API's clients give up on this status, and do not send the request again.
            raise Refusal(400 if call.api in ("responses", "search") else 402, why)

    def begin(self, call: Call, upstream: str, sent_bytes: int) -> Request:
        request = Request(call.model, sent_bytes, upstream=upstream)
        if not call.is_free:
            self._spending.begin(request)
            self._report_tally()
        return request

    def answered(self, call: Call) -> None:
        if lifted := self._limits.answered(call):
            self._report(lifted)

    def refused(self, call: Call, status: int, headers: Mapping[str, str], body: bytes) -> None:
        if (
            status in (429, 503, 529)
            and (resets_at := reset_time(headers, body, time.time()))
            and (limit := self._limits.refused(call, resets_at))
        ):
            self._report(limit)

    def count(self, call: Call, request: Request, reply: Reply) -> None:
        """Call this before the agent gets the bytes, or its next request could overspend."""
        changed = (reply.tokens, reply.is_whole) != (request.tokens, request.is_whole)
        request.model, request.tokens, request.is_whole = reply.model, reply.tokens, reply.is_whole
        if changed and not call.is_free:
            self._report_tally()

    def end(self, call: Call, request: Request, *, counts: bool) -> None:
        if call.is_free:
            return
        self._spending.end(request, counts=counts)
        self._report_tally()
        if counts and not request.is_whole and self.is_on:
            self._report({"incomplete": True})

    def _report_tally(self) -> None:
        if self.is_on:
            self._report({"tally": self._spending.tally()})
