"""Finding the hosts that an agent's model is on.

Only the user sets a profile's variables, but an agent in `launch` can rewrite its own
config file. So that file may give a name but never an address. The proxy does not follow
a name to a local or private address, so the file opens no way to this machine or its network.
"""

import os
import re
import stat
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from agent_box.text.messages.agent_setup import AGENT_CONFIG_UNPARSABLE
from agent_box.text.messages.profile_file import PROFILE_FILE_LINE
from agent_box_protocol.errors import BoxError

from ..settings.allowed_hosts import Host, Target, loopback_addresses, parse_authority
from .fields import Fields

MAX_CONFIG_BYTES = 1 << 18
VARIABLE = re.compile(r"(?:\$\{|\{env:)((?:\w+_)?BASE_URL)\}")


def _target(url: str) -> Target | None:
    try:
        parts = urlsplit(url.strip())
        host, port = parse_authority(parts.netloc.rpartition("@")[2])
    except ValueError:
        return None
    return Target(host, port or (80 if parts.scheme == "http" else 443))


def _rule(host: Host, port: int) -> str:
    return host if isinstance(host, str) and port == 443 else str(Target(host, port))


def hosts_of_user_url(url: str) -> list[str]:
    """The allowed-host patterns for a URL that the user gave."""
    if (target := _target(url)) is None:
        return []
    return [_rule(host, target.port) for host in loopback_addresses(target.host) or [target.host]]


def hosts_of_config_url(url: str, env: Mapping[str, str] | None = None) -> list[str]:
    """The allowed-host patterns for a URL that a worker may have written.

    The URL may refer to a base URL in `env`.
    """
    if env and (variable := VARIABLE.match(url)):
        return hosts_of_user_url(env.get(variable[1], ""))
    target = _target(url)
    if target is None or not isinstance(target.host, str) or loopback_addresses(target.host):
        return []
    return [_rule(*target)]


def parse_jsonc(text: str) -> Any:
    """JSON that may have comments and trailing commas."""
    import pyjson5

    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        raise ValueError from error


def read_config(
    directory: str, path: str, parse: Callable[[str], object], *, strict: bool = False
) -> Fields:
    """A file directly inside one of a profile's folders. Empty unless it is plain and parses.

    If `strict`, a mistake in it raises `BoxError`, because a key or a URL in it would be missed.
    The folder is a mount point to a worker, so only the last part of `path` can be a link.
    """
    try:
        data = read_plain_file(file := os.path.join(directory, path), MAX_CONFIG_BYTES)
    except OSError:
        return Fields(None)
    try:
        return Fields(parse(data.decode("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        if not (strict and data.strip()):
            return Fields(None)  # the agent itself reports a broken file
        # Only the line number is taken from the parser's message, which may quote a key.
        lines = re.findall(r"\bline (\d+)", str(error.__cause__ or error))
        where = PROFILE_FILE_LINE(path=file, line=lines[-1]) if lines else file
        raise BoxError("invalid", AGENT_CONFIG_UNPARSABLE(where=where)) from None


def read_plain_file(path: str, most: int) -> bytes:
    """The start of a file that a worker may have replaced. Raises `OSError` for a link."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        return os.read(descriptor, most) if stat.S_ISREG(os.fstat(descriptor).st_mode) else b""
    finally:
        os.close(descriptor)
