"""What a worker has spent, and whether its budget allows another request. No I/O."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial

from agent_box.text.messages.gateway import (
    BUDGET_SPENT,
    DOLLARS_OF_BUDGET,
    ESTIMATED_FIGURES,
    MODEL_HAS_NO_PRICE,
    TOKENS_OF_BUDGET,
)
from agent_box_protocol.usage import Budget, ModelUsage

from . import GatewaySettings, Tally, nothing_spent
from .formats import Tokens
from .prices import Prices

MAX_MODELS = 50
MAX_NAME = 200
BYTES_A_TOKEN = 4


@dataclass(eq=False)
class Request:
    """A model request that has been sent to the provider."""

    asked_for: str
    sent_bytes: int
    model: str = ""  # as the reply names it
    tokens: Tokens | None = None
    reply_bytes: int = 0
    is_whole: bool = False
    upstream: str = ""  # the provider's base URL


def no_price(model: str) -> str:
    return MODEL_HAS_NO_PRICE(model=model[:MAX_NAME])


class SpendingTracker:
    def __init__(self, settings: GatewaySettings) -> None:
        self.prices_at = cache(partial(Prices, settings["prices"]))
        self._max_tokens, self._max_cost = settings["max_tokens"], settings["max_cost"]
        self._ended = settings.get("spent") or nothing_spent()
        self._open: list[Request] = []

    def begin(self, request: Request) -> None:
        self._open.append(request)

    def end(self, request: Request, *, counts: bool) -> None:
        self._open.remove(request)
        if counts:
            self._add(self._ended, request, has_ended=True)

    def tally(self) -> Tally:
        """What is spent so far. An open request makes it incomplete, in case no later one comes."""
        tally = deepcopy(self._ended)
        for request in self._open:
            self._add(tally, request, has_ended=False)
        if self._max_tokens or self._max_cost:
            tokens, cost = _spent(tally)
            shares = [
                tokens / (self._max_tokens or float("inf")),
                cost / (self._max_cost or float("inf")),
            ]
            budget = Budget(max_tokens=self._max_tokens, max_cost=self._max_cost, used=max(shares))
            tally["meter"]["budget"] = budget
        return tally

    def refusal(self, model: str, upstream: str) -> str | None:
        """Why no request for `model` may start, or None if one may."""
        if not (self._max_tokens or self._max_cost):
            return None
        tally = self.tally()
        tokens, cost = _spent(tally)
        if self._max_tokens and tokens >= self._max_tokens:
            figures = TOKENS_OF_BUDGET(spent=tokens, budget=self._max_tokens)
        elif self._max_cost and cost >= self._max_cost:
            figures = DOLLARS_OF_BUDGET(spent=cost, budget=self._max_cost)
        elif self._max_cost and self.prices_at(upstream).cost(Tokens(), model) is None:
            return no_price(model)
        else:
            return None
        if tally["guessed_tokens"]:
            figures = ESTIMATED_FIGURES(figures=figures)
        return BUDGET_SPENT(figures=figures)

    def _add(self, tally: Tally, request: Request, *, has_ended: bool) -> None:
        meter, tokens = tally["meter"], request.tokens
        names, prices = (request.model, request.asked_for), self.prices_at(request.upstream)
        meter["complete"] = meter["complete"] and request.is_whole
        meter["requests"] = (meter["requests"] or 0) + 1
        if has_ended and not request.is_whole:
            # Estimate from the sizes. Otherwise replies with no figures would never spend a budget.
            known = tokens or Tokens(request.sent_bytes // BYTES_A_TOKEN)
            guess = Tokens(0 if tokens else known.input, request.reply_bytes // BYTES_A_TOKEN // 10)
            tally["guessed_tokens"] += guess.input + guess.output
            tally["guessed_cost"] += prices.cost(guess, *names) or 0
        if tokens:
            self._add_to_row(tally, prices, tokens, *names)
            for advisor, used in tokens.advisors:
                self._add_to_row(tally, prices, used, advisor)

    def _add_to_row(self, tally: Tally, prices: Prices, tokens: Tokens, *names: str) -> None:
        meter, name = tally["meter"], next(filter(None, names), "unknown")[:MAX_NAME]
        by_name = {row["model"]: row for row in meter["models"]}
        if name not in by_name and len(by_name) >= MAX_MODELS:
            name = "others"
        if (row := by_name.get(name)) is None:
            figures = {"input_tokens": 0, "cached_tokens": 0, "output_tokens": 0, "cost_usd": 0}
            meter["models"].append(row := ModelUsage(model=name, requests=0, **figures))  # type: ignore[typeddict-item]
        price, earlier = prices.price(tokens, *names), row["cost_usd"]
        cost = price.dollars if price else None
        if price and not price.is_whole:
            meter["complete"], tally["has_unpriced_extras"] = False, True
        row["requests"] += 1
        row["input_tokens"] = (row["input_tokens"] or 0) + tokens.input
        row["cached_tokens"] = (row["cached_tokens"] or 0) + tokens.cached
        row["output_tokens"] = (row["output_tokens"] or 0) + tokens.output
        row["cost_usd"] = None if cost is None or earlier is None else round(earlier + cost, 9)
        meter["cached_tokens"] = (meter["cached_tokens"] or 0) + tokens.cached


def _spent(tally: Tally) -> tuple[int, float]:
    models = tally["meter"]["models"]
    tokens = sum((row["input_tokens"] or 0) + (row["output_tokens"] or 0) for row in models)
    cost = sum(row["cost_usd"] or 0 for row in models)
    return tokens + tally["guessed_tokens"], cost + tally["guessed_cost"]
