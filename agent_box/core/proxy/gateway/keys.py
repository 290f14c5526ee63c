"""Putting the key into a request, and keeping it out of the reply. No I/O."""

import hmac
import re
from collections.abc import Iterable, Mapping

Headers = list[tuple[bytes, bytes]]
_CARRIERS = (b"authorization", b"x-api-key", b"x-goog-api-key", b"api-key")
# Local servers take any key, and their manuals suggest one such as `ollama`, `not-needed` or
# `sk-1234`. That is no secret, and to replace it would corrupt what the model writes. Words that
# call themselves a secret or a password are taken for one.
_WORD = rb"(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})(?![A-Za-z])"
_PLAIN_WORDS = re.compile(rb"(?!.*(?i:secret|pass).)(?:%b[-_ ]?){0,4}\d{0,6}" % _WORD)


class Keys:
    def __init__(self, keys: Mapping[str, str]) -> None:
        self._keys = {stand_in.encode(): key.encode() for stand_in, key in keys.items()}
        self._secrets = {
            stand_in: key for stand_in, key in self._keys.items() if not _PLAIN_WORDS.fullmatch(key)
        }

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
        """For an error or a header, where a provider may quote the key, whatever it looks like."""
        for stand_in, key in self._keys.items():
            data = data.replace(key, stand_in)
        return data

    def split_off(self, data: bytes) -> tuple[bytes, bytes]:
        """Split a reply into what can be sent now, and an end that may be the start of a key."""
        held = 0
        for stand_in, key in self._secrets.items():
            data = data.replace(key, stand_in)
        for key in self._secrets.values():
            sizes = range(min(len(key) - 1, len(data)), held, -1)
            held = next((size for size in sizes if data.endswith(key[:size])), held)
        return data[: len(data) - held], data[len(data) - held :]
