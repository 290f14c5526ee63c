"""Reads dotenv files. No I/O."""

import io

# The library's `dotenv_values` logs every line that it cannot parse. Its parser is silent.
from dotenv.parser import parse_stream


def parse_dotenv(text: str) -> dict[str, str]:
    """The variables that `text` sets. Lines that cannot be parsed are skipped.

    References such as `${HOME}` stay as written, so this process's variables never leak in.
    """
    bindings = parse_stream(io.StringIO(text.removeprefix("\ufeff")))
    return {it.key: it.value for it in bindings if it.key and it.value is not None}
