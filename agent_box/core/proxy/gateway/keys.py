"""Putting the key into a request, and keeping it out of the reply. No I/O."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

Headers = list[tuple[bytes, bytes]]
_CARRIERS = (b"authorization", b"x-api-key", b"x-goog-api-key", b"api-key")
# A relay may take the key under a name of its own. No other gets it: a server may show those.
_OTHER_CARRIER = re.compile(rb"authorization|api-?key|token|subscription-key")
_IN_QUERY = re.compile(r"((?:^|[&;])(?:key|api[-_]?key|access_token)=)([^&;]*)", re.IGNORECASE)
# Local servers take any key, and their manuals suggest one such as `ollama`, `not-needed` or
# `sk-1234`. That is no secret, and to replace it would corrupt what the model writes. Words that
# call themselves a secret or a password are taken for one.
_WORD = rb"(?:[A-Z]?[a-z]{1,12}|[A-Z]{1,12})(?![A-Za-z])"
_PLAIN_WORDS = re.compile(rb"(?!.*(?i:secret|pass).)(?:%b[-_ ]?){0,4}\d{0,6}" % _WORD)


def is_secret(key: bytes) -> bool:
    return not _PLAIN_WORDS.fullmatch(key)


def credentials_in(headers: Iterable[tuple[bytes, bytes]], query: str) -> Iterator[bytes]:
    for name, value in headers:
        if name.lower() in _CARRIERS and (given := value.removeprefix(b"Bearer").strip()):
            yield given
    yield from (found[2].encode() for found in _IN_QUERY.finditer(query))


class Keys:
    def __init__(self, keys: Mapping[str, str]) -> None:
        self._keys = {stand_in.encode(): key.encode() for stand_in, key in keys.items()}
        self._secrets = {stand_in: key for stand_in, key in self._keys.items() if is_secret(key)}

    def __bool__(self) -> bool:
        return bool(self._keys)

    def is_own(self, credential: bytes) -> bool:
        """A key that is a plain word may still be written somewhere, and is as good as its own."""
        is_word = credential in self._keys.values() and not is_secret(credential)
        return credential in self._keys or is_word

    def add_key(self, headers: Iterable[tuple[bytes, bytes]], query: str) -> tuple[Headers, str]:
        """Swap each stand-in for its key."""
        changed = []
        for name, value in headers:
            if _OTHER_CARRIER.search(name.lower()):
                scheme, space, given = value.rpartition(b" ")
                value = scheme + space + self._keys.get(given, given)
            changed.append((name, value))

        def swap(found: re.Match[str]) -> str:
            key = self._keys.get(found[2].encode())
            return found[1] + quote(key, safe="") if key else found[0]

        return changed, _IN_QUERY.sub(swap, query)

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
