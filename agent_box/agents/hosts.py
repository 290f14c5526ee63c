"""Finding the hosts that an agent's model is on, for `--net allow`.

A profile's variables are the user's own word. An agent's config file is not: any worker of the
profile can rewrite it. So the file may name a public host, but never open a way to this machine
or its network.
"""

import os
import re
import stat
from collections.abc import Callable
from urllib.parse import urlsplit

from .fields import Fields

MAX_CONFIG_BYTES = 1 << 18
PUBLIC_NAME = re.compile(r"([a-z0-9][a-z0-9-]*\.)+[a-z][a-z0-9-]*(:\d+)?")
LOCAL_NAME = re.compile(r".*\.(localhost|localdomain|local|lan|home|internal|arpa)(:\d+)?")

# Each provider's API host, then any that refresh its logins, under the names that agents use.
PROVIDERS = {
    "anthropic": ["api.anthropic.com", "platform.claude.com"],
    "openai": ["api.openai.com", "chatgpt.com", "auth.openai.com"],
    "openai-api": ["api.openai.com"],
    "openai-codex": ["chatgpt.com", "auth.openai.com"],
    "copilot": ["api.githubcopilot.com", "api.github.com"],
    "github-copilot": ["api.githubcopilot.com", "api.github.com"],
    "deepseek": ["api.deepseek.com"],
    "gemini": ["generativelanguage.googleapis.com"],
    "google": ["generativelanguage.googleapis.com"],
    "nous": ["inference-api.nousresearch.com", "portal.nousresearch.com"],
    "opencode": ["opencode.ai"],
    "opencode-go": ["opencode.ai"],
    "opencode-zen": ["opencode.ai"],
    "openrouter": ["openrouter.ai"],
    "xai": ["api.x.ai"],
    "zai": ["api.z.ai"],
}


def given(url: str) -> list[str]:
    """The host of a URL that the user gave, or nothing if it has none."""
    try:
        parts = urlsplit(url.strip())
        host, port = parts.hostname, parts.port
    except ValueError:
        return []
    if not host:
        return []
    host = f"[{host}]" if ":" in host else host
    port = port or (80 if parts.scheme == "http" else None)
    return [f"{host}:{port}" if port else host]


def claimed(url: str) -> list[str]:
    """The host of a URL that a worker may have written, if it is a public name."""
    hosts = given(url)
    return [
        host for host in hosts if PUBLIC_NAME.fullmatch(host) and not LOCAL_NAME.fullmatch(host)
    ]


def read_config(directory: str, path: str, parse: Callable[[str], object]) -> Fields:
    """A file directly inside one of a profile's folders. Empty unless it is plain and parses.

    The folder is a mount point to a worker, so only the last part of `path` can be a link.
    """
    try:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        descriptor = os.open(os.path.join(directory, path), flags)
        try:
            plain = stat.S_ISREG(os.fstat(descriptor).st_mode)
            data = os.read(descriptor, MAX_CONFIG_BYTES) if plain else b""
        finally:
            os.close(descriptor)
        return Fields(parse(data.decode("utf-8-sig")))
    except (OSError, ValueError, RecursionError):
        return Fields(None)  # the agent itself reports a broken file
