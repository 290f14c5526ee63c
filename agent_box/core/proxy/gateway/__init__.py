"""The model gateway: it adds the key that the sandbox lacks, and counts each reply's tokens."""

from typing import NotRequired, TypedDict

from agent_box_protocol.usage import Meter


class Tally(TypedDict):
    """All that a worker has spent. The guesses are for replies that gave no figures."""

    meter: Meter
    guessed_tokens: int
    guessed_cost: float
    has_unpriced_extras: NotRequired[bool]  # a tier or searches, which the cost leaves out


class GatewaySettings(TypedDict):
    port: int
    upstream: str  # the provider's base URL
    keys: dict[str, str]  # each stand-in, and the key for it; none for a login
    model: str  # the one that the agent is expected to use, if that is known
    prices: dict[str, dict[str, float]]
    max_tokens: int | None
    max_cost: float | None
    spent: NotRequired[Tally]  # by the worker's earlier steps


def nothing_spent() -> Tally:
    return {
        "meter": {
            "source": "gateway",
            "complete": True,
            "requests": 0,
            "cached_tokens": 0,
            "models": [],
            "budget": None,
        },
        "guessed_tokens": 0,
        "guessed_cost": 0.0,
    }
