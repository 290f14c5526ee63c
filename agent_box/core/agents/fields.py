"""Reading JSON whose shape nobody promised."""

from collections.abc import Mapping

MAX_NUMBER = 2**40  # far above any real count, and low enough that sums stay exact


class Fields:
    """A JSON object in which a missing value and one of the wrong type read the same: as empty."""

    def __init__(self, value: object) -> None:
        self.raw: Mapping[str, object] = value if isinstance(value, dict) else {}

    def __bool__(self) -> bool:
        return bool(self.raw)

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.raw.get(key))

    def each(self, key: str) -> "list[Fields]":
        items = self.raw.get(key)
        return [Fields(item) for item in items] if isinstance(items, list) else []

    def texts(self, key: str) -> list[str]:
        items = self.raw.get(key)
        return [Fields({key: item}).text(key) for item in items] if isinstance(items, list) else []

    def values(self) -> "list[Fields]":
        return [Fields(value) for value in self.raw.values()]

    def text(self, *keys: str) -> str:
        """The first of `keys` that holds some text."""
        for key in keys:
            if (value := self.raw.get(key)) and isinstance(value, str):
                # JavaScript cuts strings between the halves of a surrogate pair.
                return value.encode(errors="replace").decode()
        return ""

    def number(self, key: str) -> float | None:
        value = self.raw.get(key)
        if isinstance(value, int | float) and 0 <= value <= MAX_NUMBER:
            return float(value)
        return None

    def integer(self, key: str) -> int | None:
        """A whole number that may be negative, such as an exit code."""
        value = self.raw.get(key)
        return value if type(value) is int and abs(value) <= MAX_NUMBER else None

    def count(self, key: str, *extras: str) -> int | None:
        """The figure under `key`, plus those under any of `extras` that are there."""
        first = self.number(key)
        return None if first is None else int(first + sum(self.number(k) or 0 for k in extras))
