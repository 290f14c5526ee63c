"""Putting the key into a request, and keeping it out of the reply. No I/O."""

import hmac
from collections.abc import Iterable, Mapping

Headers = list[tuple[bytes, bytes]]
_CARRIERS = (b"authorization", b"x-api-key", b"x-goog-api-key", b"api-key")


class Keys:
    def __init__(self, keys: Mapping[str, str]) -> None:
        self._keys = {stand_in.encode(): key.encode() for stand_in, key in keys.items()}

    def add_key(self, headers: Iterable[tuple[bytes, bytes]]) -> Headers | None:
        """Swap the stand-in for the key. None if there is no stand-in, as from another program."""
        changed, is_known = [], not self._keys
        for name, value in headers:
            if name.lower() in _CARRIERS:
                scheme, space, given = value.rpartition(b" ")
                for stand_in, key in self._keys.items():
                    if hmac.compare_digest(given, stand_in):
                        value, is_known = scheme + space + key, True
            changed.append((name, value))
        return changed if is_known else None

    def hide_keys(self, data: bytes) -> bytes:
        for stand_in, key in self._keys.items():
            data = data.replace(key, stand_in)
        return data

    def split_off(self, data: bytes) -> tuple[bytes, bytes]:
        """Split `data` into what can be sent now, and an end that may be the start of a key."""
        data, held = self.hide_keys(data), 0
        for key in self._keys.values():
            sizes = range(min(len(key) - 1, len(data)), held, -1)
            held = next((size for size in sizes if data.endswith(key[:size])), held)
        return data[: len(data) - held], data[len(data) - held :]
