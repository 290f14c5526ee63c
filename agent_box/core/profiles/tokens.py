"""Finds the tokens in a login file, which are all that may pass between its copies. No I/O.

A file may hold several logins, each of them a JSON object with a token. Whatever else it holds,
such as an API key or a server's address, is a setting.
"""

import base64
import hashlib
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

Tokens = dict[str, Any]

_TOKEN = re.compile("(access|refresh|id)(token)?|token|agentkey")
_ABOUT_TOKEN = re.compile(
    "(refreshtoken|accesstoken|agentkey)?(expires(at|in|on)?|expiry(date)?|obtainedat)(ms)?"
    "|lastrefresh"
)
# Agents expand `$NAME` and `{file:PATH}` in some of their files.
_PLAIN = re.compile(r"[\w.~+/=:;,@%|*!#-]{1,16384}", re.ASCII)
_MAX_DEPTH = 6


class LoginFile:
    """`logins` maps each login's place in the file to its tokens."""

    def __init__(self, content: bytes) -> None:
        self._objects: dict[str, Tokens] = {}
        try:
            self._document = json.loads(content)
        except (ValueError, RecursionError):
            self._document = None
        if isinstance(self._document, dict | list):
            self._objects = dict(_objects(self._document, []))
        elif _PLAIN.fullmatch(text := content.decode(errors="replace").strip()):
            # The whole file is one token, as it is when the agent encrypts it.
            self._document, self._objects = None, {"": {"token": text}}
            self._ending = content[len(content.rstrip()) :]

    @property
    def logins(self) -> dict[str, Tokens]:
        return {place: _tokens(it) for place, it in self._objects.items()}

    def renew(self, place: str, tokens: Tokens) -> None:
        found = self._objects[place]
        for name in _tokens(found).keys() - tokens.keys():
            del found[name]
        found |= tokens

    def content(self) -> bytes:
        if self._document is None:
            return str(self._objects[""]["token"]).encode() + self._ending
        return json.dumps(self._document, indent=2).encode()


def digest(tokens: Tokens) -> str:
    return hashlib.sha256(json.dumps(tokens, sort_keys=True).encode()).hexdigest()


def is_renewal(old: Tokens, new: Tokens) -> bool:
    """It is none if it loses a token, or if a token that names its user now names another."""
    for name, value in old.items():
        is_lost = _is_token(name) and value and not new.get(name)
        if is_lost or _subject(value) not in (None, _subject(new.get(name))):
            return False
    return all(value == old.get(name) or _is_plain(value) for name, value in new.items())


def _objects(value: Any, place: list[object]) -> Iterator[tuple[str, Tokens]]:
    if len(place) > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        is_key = value.get("auth_type", value.get("type")) in ("api", "api_key", "wellknown")
        if _tokens(value) and not is_key:
            yield json.dumps(place), value
        for name, below in value.items():
            yield from _objects(below, [*place, name])
    elif isinstance(value, list):
        for index, below in enumerate(value):
            # An agent may reorder a list, so an entry's own name says more than its position.
            name = below.get("id", below.get("serverName")) if isinstance(below, dict) else None
            yield from _objects(below, [*place, name if isinstance(name, str) else index])


def _tokens(found: Tokens) -> Tokens:
    return {
        name: value
        for name, value in found.items()
        if not isinstance(value, dict | list)
        and (_is_token(name) or _ABOUT_TOKEN.fullmatch(_folded(name)))
    }


def _is_token(name: str) -> bool:
    return name != "id" and bool(_TOKEN.fullmatch(_folded(name)))


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return not value or bool(_PLAIN.fullmatch(value))
    return not isinstance(value, float) or math.isfinite(value)


def _subject(token: Any) -> object:
    with suppress(ValueError, AttributeError, RecursionError):
        _, claims, _ = token.split(".")
        return json.loads(base64.urlsafe_b64decode(claims + "==")).get("sub")
    return None
