"""Reads the TOML files that people edit by hand, and points at the line of a mistake."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Collection
from typing import Any, TypeVar

import msgspec

from agent_box.text.messages import toml_file as messages
from agent_box_protocol.errors import BoxError

T = TypeVar("T")

MAX_CHARS = 1 << 20
MAX_DEPTH = 32
MAX_VALUES = 100_000

# Python 3.11.2 can mismatch a possessive repeat of a group, so that repeat is an atomic group.
_KEY_PART = r"""(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')"""
_LONG_DOTTED_KEY = re.compile(
    rf"(?:^|[\[{{,])[ \t]*+(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_DEPTH}}}", re.MULTILINE
)


class PastLimitsError(ValueError):
    """Settings that are too deep or too large. `key` is the setting at fault, if known."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.key = key


def parse_toml(text: str) -> dict[str, Any]:
    """Raises `tomllib.TOMLDecodeError` or `PastLimitsError`. Both are kinds of `ValueError`."""
    refuse_long_dotted_keys(text)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise PastLimitsError(messages.NESTED_TOO_DEEPLY(most=MAX_DEPTH)) from None
    except ValueError:  # Python refuses to convert a number with thousands of digits.
        raise PastLimitsError(messages.NUMBER_PAST_64_BITS()) from None
    refuse_past_limits(data)
    return data


def refuse_long_dotted_keys(text: str) -> None:
    """Call before parsing TOML: a key's cost in memory grows with the square of its parts."""
    if _LONG_DOTTED_KEY.search(text):
        raise PastLimitsError(messages.NESTED_TOO_DEEPLY(most=MAX_DEPTH))


def refuse_past_limits(data: dict[str, Any]) -> None:
    """Raises `PastLimitsError` for parsed settings that later code could not walk or print."""
    pending = [(key, value, 1) for key, value in data.items()]
    count = len(pending)
    while pending:
        key, value, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise PastLimitsError(messages.NESTED_TOO_DEEPLY(most=MAX_DEPTH), key)
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise PastLimitsError(messages.NUMBER_PAST_64_BITS(), key)
        if isinstance(value, dict):
            pending += [(name, item, depth + 1) for name, item in value.items()]
        elif isinstance(value, list):
            pending += [(key, item, depth + 1) for item in value]
        count += len(value) if isinstance(value, dict | list) else 0
        if count > MAX_VALUES:
            raise PastLimitsError(messages.TOO_MANY_SETTINGS(most=MAX_VALUES))


class TomlFile:
    """Raises `FileNotFoundError` for a missing file, and `BoxError` for a bad one."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, encoding="utf-8-sig") as file:
                self.text = file.read(MAX_CHARS + 1)
            if len(self.text) > MAX_CHARS:
                raise BoxError("invalid", messages.TOML_TOO_LARGE(path=path, mib=MAX_CHARS >> 20))
            self.data = parse_toml(self.text)
        except FileNotFoundError:
            raise
        except OSError as error:
            message = messages.TOML_UNREADABLE(path=path, reason=error.strerror)
            raise BoxError("invalid", message) from None
        except UnicodeDecodeError:
            raise BoxError("invalid", messages.TOML_NOT_UTF8(path=path)) from None
        except PastLimitsError as error:
            raise self.mistake(error.key, error.message) from None
        except tomllib.TOMLDecodeError as error:
            message = messages.TOML_SYNTAX(path=path, cause=error, advice=self._advice(str(error)))
            raise BoxError("invalid", message) from None

    def _advice(self, complaint: str) -> str:
        """How to fix a syntax error. The advice never quotes the line, which may hold a secret."""
        at = re.search(r"line (\d+), column (\d+)", complaint)
        found = self.text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1] if at else ""
        if not found.isascii() and not found.isalnum():
            name = unicodedata.name(found, "").lower() or f"U+{ord(found):04X}"
            return messages.TOML_NOT_ASCII(name=name)
        if re.search("hex value|Unescaped|Unicode scalar", complaint):
            return messages.TOML_BACKSLASH()
        return messages.TOML_HOW_TO_WRITE()

    def mistake(self, key: str, cause: str) -> BoxError:
        """An error that names the line on which `key` is set."""
        start = r"[ \t]*(?:\[(?:\w+\.)?[ \t\[]*)?"  # It may head a section, as in [prices.key].
        found = re.search(rf"""^{start}["']?{re.escape(key)}["']?[ \t]*[=\].]""", self.text, re.M)
        if not key or not found:
            return BoxError("invalid", messages.TOML_MISTAKE(path=self.path, cause=cause))
        line = self.text.count("\n", 0, found.start()) + 1
        message = messages.TOML_MISTAKE_AT_LINE(path=self.path, line=line, cause=cause)
        return BoxError("invalid", message)

    def refuse_unknown(self, table: dict[str, Any], known: Collection[str]) -> None:
        for key in table:
            if key not in known:
                if close := difflib.get_close_matches(key.lower(), known, 1):
                    cause = messages.TOML_MISSPELT_KEY(key=repr(key), close=close[0])
                else:
                    cause = messages.TOML_UNKNOWN_KEY(key=repr(key), known=list(known))
                raise self.mistake(key, cause)

    def convert(self, table: dict[str, Any], type_: type[T]) -> T:
        """`table` as a `type_`. A key that `type_` lacks is refused."""
        self.refuse_unknown(table, type_.__annotations__)
        try:
            return msgspec.convert(table, type_)
        except msgspec.ValidationError as error:
            cause, _, where = str(error).partition(" - at `$.")
            key = re.split(r"[`.\[]", where)[0]
            if cause.startswith("Expected `int`, got"):
                raise self.mistake(key, messages.TOML_NOT_WHOLE_NUMBER(key=key)) from None
            raise self.mistake(key, messages.TOML_WRONG_VALUE(key=key, cause=cause)) from None
