"""What tokens cost, from a profile's own prices or else from the list that `genai-prices` ships."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from .formats import Tokens

# Nobody can run these models at home, so a local endpoint that serves one is a relay to its host.
_ONLY_HOSTED = re.compile(r"(?:^|[/.])(?:claude-|gemini-|gpt-[3-9]|o[134]\b|grok-(?![12]\b))")
_LOCAL_NAME = re.compile(r"[^.]*|.*\.(?:localhost|local|lan|internal|home\.arpa)")
# Ollama's tag, a quantisation or a file of weights marks a local model that borrows such a name.
_LOCAL_BUILD = re.compile(r":(?!\d+$)|gguf|distill|\b\d+b\b")


class Price(NamedTuple):
    dollars: float
    is_whole: bool  # If false, the reply's tier or its searches have no price, and are left out.


class Prices:
    def __init__(self, own: Mapping[str, Mapping[str, float]], upstream: str) -> None:
        """`own` has dollars for a million tokens, by model."""
        self._own = own
        self._upstream = upstream
        self._is_local = _is_local(urlsplit(upstream).hostname or "")

    def cost(self, tokens: Tokens, *models: str) -> float | None:
        price = self.price(tokens, *models)
        return price.dollars if price else None

    def price(self, tokens: Tokens, *models: str) -> Price | None:
        """By the first of `models` that has a price. None if none has."""
        cached = min(tokens.cached, tokens.input)
        written = min(tokens.written, tokens.input - cached)
        for price in filter(None, map(self._own.get, models)):
            plain = (tokens.input - cached - written) * price["input"]
            plain += cached * price.get("cached", price["input"])
            plain += written * price.get("cache_write", price["input"])
            dollars = (plain + tokens.output * price["output"]) / 1e6
            return Price(dollars, not (tokens.service or tokens.searches))
        # The library takes a third of a second to load. It uses the network only when asked to.
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=cached,
            cache_write_tokens=written,
            cache_write_1h_tokens=min(tokens.written_for_an_hour, written),
            web_searches=tokens.searches,
        )
        service = dict(tokens.service)
        for model in filter(None, models):
            if self._is_local and not _is_only_hosted(model.lower()):
                # The reply's name comes first. A local server answers to any name that is asked.
                return None
            for provider in (self._upstream, None):
                with suppress(LookupError, ValueError):
                    found = calc_price(
                        usage, model, provider_api_url=provider, price_context=service
                    )
                    variants = [variant.when for variant in found.model.price_variants or ()]
                    rates = found.model.get_prices(datetime.now(UTC), service)
                    is_whole = all({key: value} in variants for key, value in tokens.service)
                    if tokens.searches and getattr(rates, "web_searches_kcount", None) is None:
                        is_whole = False
                    return Price(float(found.total_price), is_whole)
        return None


def _is_only_hosted(model: str) -> bool:
    return bool(_ONLY_HOSTED.search(model)) and not _LOCAL_BUILD.search(model)


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return bool(_LOCAL_NAME.fullmatch(host.rstrip(".")))
