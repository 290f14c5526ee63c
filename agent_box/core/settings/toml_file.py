"""Reads the TOML files that people edit by hand, and points at the line of a mistake."""

import difflib
import re
import tomllib
import unicodedata
from collections.abc import Collection
from typing import Any, TypeVar

import msgspec

from agent_box_protocol.errors import BoxError

T = TypeVar("T")


class TomlFile:
    """Raises `FileNotFoundError` for a missing file, and `BoxError` for a bad one."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, encoding="utf-8-sig") as file:
                self.text = file.read()
            self.data = tomllib.loads(self.text)
        except FileNotFoundError:
            raise
        except OSError as error:
            raise BoxError("invalid", f"Could not read {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise BoxError("invalid", f"{path} is not UTF-8. Save it again as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise BoxError("invalid", f"{path}: {error}. {self._advice(str(error))}") from None

    def _advice(self, complaint: str) -> str:
        """For a mistake in the syntax. It never quotes the line, which may hold a secret."""
        at = re.search(r"line (\d+), column (\d+)", complaint)
        found = self.text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :][:1] if at else ""
        if not found.isascii() and not found.isalnum():
            name = unicodedata.name(found, "").lower() or f"U+{ord(found):04X}"
            return f"The character there is a {name}. Type a plain ASCII one in its place."
        if re.search("hex value|Unescaped|Unicode scalar", complaint):
            return "Put text that has a backslash in 'single quotes'."
        return 'Write name = 123 for a plain number, and name = "text" for anything else.'

    def mistake(self, key: str, cause: str) -> BoxError:
        """An error that names the line on which `key` is set."""
        start = r"[ \t]*(?:\[(?:\w+\.)?[ \t\[]*)?"  # It may head a section, as in [prices.key].
        found = re.search(rf"""^{start}["']?{re.escape(key)}["']?[ \t]*[=\].]""", self.text, re.M)
        line = self.text.count("\n", 0, found.start()) + 1 if found else None
        where = f"{self.path}, line {line}" if line else self.path
        return BoxError("invalid", f"{where}: {cause}")

    def refuse_unknown(self, table: dict[str, Any], known: Collection[str]) -> None:
        for key in table:
            if key not in known:
                close = difflib.get_close_matches(key.lower(), known, 1)
                hint = f"Did you mean {close[0]}?" if close else f"Use: {', '.join(known)}."
                raise self.mistake(key, f"there is no setting {key!r}. {hint}")

    def convert(self, table: dict[str, Any], type_: type[T]) -> T:
        """`table` as `type_`, whose keys it must keep to."""
        self.refuse_unknown(table, type_.__annotations__)
        try:
            return msgspec.convert(table, type_)
        except msgspec.ValidationError as error:
            cause, _, where = str(error).partition(" - at `$.")
            key = re.split(r"[`.\[]", where)[0]
            if cause.startswith("Expected `int`, got"):
                cause = "Write a whole number, with no quotes and no unit"
            raise self.mistake(key, f"{key or 'the file'} is wrong. {cause}.") from None
