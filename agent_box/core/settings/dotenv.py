"""Reads dotenv files. No I/O."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dotenv.parser import Binding


def parse_dotenv(text: str) -> dict[str, str]:
    """The variables that `text` sets. Lines that cannot be parsed are skipped.

    References such as `${HOME}` stay as written, so this process's variables never leak in.
    """
    return {it.key: it.value for it in statements(text) if it.key and it.value is not None}


def statements(text: str) -> Iterator["Binding"]:
    """Each assignment, comment and faulty line, with its original text. A BOM is dropped."""
    # The library loads `logging`, which would slow the start of every `launch`. Its `dotenv_values`
    # logs every line that it cannot parse, while its parser is silent.
    from dotenv.parser import parse_stream

    return parse_stream(io.StringIO(text.removeprefix("\ufeff")))
