"""What tokens cost, from a profile's own prices or else from the list that `genai-prices` ships."""

from collections.abc import Mapping
from contextlib import suppress

from .formats import Tokens


class Prices:
    def __init__(self, own: Mapping[str, Mapping[str, float]], upstream: str) -> None:
        """`own` has dollars for a million tokens, by model."""
        self._own = own
        self._upstream = upstream

    def cost(self, tokens: Tokens, *models: str) -> float | None:
        """By the first of `models` that has a price. None if none has."""
        cached = min(tokens.cached, tokens.input)
        written = min(tokens.written, tokens.input - cached)
        for price in filter(None, map(self._own.get, models)):
            plain = (tokens.input - cached - written) * price["input"]
            plain += cached * price.get("cached", price["input"])
            plain += written * price.get("cache_write", price["input"])
            return (plain + tokens.output * price["output"]) / 1e6
        # The library takes a third of a second to load. It uses the network only when asked to.
        from genai_prices import Usage, calc_price

        usage = Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=cached,
            cache_write_tokens=written,
            cache_write_1h_tokens=min(tokens.written_for_an_hour, written),
        )
        for model in filter(None, models):
            for provider in (self._upstream, None):
                with suppress(LookupError, ValueError):
                    return float(calc_price(usage, model, provider_api_url=provider).total_price)
        return None
