"""The model gateway: it adds the key that the sandbox lacks, and counts each reply's tokens."""

from typing import NotRequired, TypedDict
from urllib.parse import urlsplit

from agent_box_protocol.usage import Meter

USER = "agent-box"


class Tally(TypedDict):
    """All that a worker has spent. The guesses are for replies that gave no figures."""

    meter: Meter
    guessed_tokens: int
    guessed_cost: float
    has_unpriced_extras: NotRequired[bool]  # a tier or searches, which the cost leaves out


class Route(TypedDict):
    url: str  # the base URL that the agent uses
    upstream: str  # where its requests go: the same, unless the profile's endpoint differs
    keys: dict[str, str]  # each stand-in, and the key for it; none for a login


class Entrance(TypedDict):
    """The proxy on the host's loopback, for a sandbox that has the host's network."""

    port: int
    password: str


class GatewaySettings(TypedDict):
    routes: list[Route]  # The agent's usual one is first.
    meters: bool  # Every model call passes here, so the count is the worker's.
    entrance: Entrance | None
    model: str  # the one that the agent is expected to use, if that is known
    prices: dict[str, dict[str, float]]
    max_tokens: int | None
    max_cost: float | None
    spent: NotRequired[Tally]  # by the worker's earlier steps


def proxy_variables(settings: GatewaySettings) -> dict[str, str]:
    """Those that lead programs to the entrance. None if there is no entrance."""
    if not (entrance := settings["entrance"]):
        return {}
    url = f"http://{USER}:{entrance['password']}@127.0.0.1:{entrance['port']}"
    models = {urlsplit(route["url"]).hostname for route in settings["routes"]}
    # Some programs take any one name of loopback for all of them.
    local = ("localhost", "127.0.0.1", "::1")
    exempt = "" if models.intersection(local) else ",".join(local)
    found = {"http_proxy": url, "https_proxy": url, "no_proxy": exempt}
    return found | {name.upper(): found[name] for name in found} | {"NODE_USE_ENV_PROXY": "1"}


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
