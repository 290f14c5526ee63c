"""Moving a key out of the agent's own config while the gateway is on, and back when it is off.

The key goes to `held_keys` in `profile.toml`, and a marker takes its place. It is always written to
its new place before it leaves the old one.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from ..agents.hosts import read_plain_file
from ..agents.model_route import read_text
from ..proxy.gateway.keys import is_secret
from ..settings.files import replace_file
from .profile import Profile

# Anything shorter is a local server's dummy, and replacing it would damage other text.
MIN_KEY_CHARS = 8
MAX_SEARCHED_FILES, MAX_SEARCHED_BYTES = 5000, 16 * 1024 * 1024
_BEFORE_A_KEY = r"""(?i:key|token|bearer|authorization)["' :=]{1,8}"""


def marker(number: int) -> str:
    return f"agent-box-holds-key-{number + 1}-for-the-gateway"


def markers(kept_keys: Sequence[str]) -> dict[str, str]:
    return {marker(number): key for number, key in enumerate(kept_keys)}


def keys_in_config(profile: Profile) -> list[str]:
    """The keys that are still written in the agent's files. Raises `BoxError`."""
    texts = [read_text(profile.directory, path) for path in profile.agent.route_files]
    routes = profile.agent.routes(profile.directory, profile.env)
    keys = dict.fromkeys(key for route in routes for key in route.keys)
    return [
        key
        for key in keys
        if len(key) >= MIN_KEY_CHARS
        and not key.startswith("agent-box-holds-key-")
        and any(key in text for text in texts)
    ]


def replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """A key that is a plain word, such as `lmstudio`, is replaced only where it stands as a key."""
    for old in sorted(replacements, key=len, reverse=True):
        if text == old or is_secret(old.encode(errors="replace")):
            text = text.replace(old, replacements[old])
        else:
            as_a_key = rf"({_BEFORE_A_KEY}){re.escape(old)}(?![\w-])"
            text = re.sub(as_a_key, r"\g<1>" + replacements[old].replace("\\", r"\\"), text)
    return text


def rewrite_config(profile: Profile, replacements: Mapping[str, str]) -> list[str]:
    """Returns the files that changed."""
    changed = []
    for path in profile.agent.route_files:
        text = read_text(profile.directory, path)
        if (new := replace_all(text, replacements)) != text:
            replace_file(os.path.join(profile.directory, path), new.encode())
            changed.append(path)
    return changed


def stray_copies(profile: Profile, keys: Sequence[str]) -> list[str]:
    """The agent's files in which it has written a key down, as in a log or a conversation."""
    wanted = [key.encode() for key in keys if len(key) >= MIN_KEY_CHARS]
    found = []
    for path in islice(_files(profile), MAX_SEARCHED_FILES if wanted else 0):
        with suppress(OSError):
            content = read_plain_file(path, MAX_SEARCHED_BYTES)
            if any(key in content for key in wanted):
                found.append(os.path.relpath(path, profile.directory))
    return found


def _files(profile: Profile) -> Iterator[str]:
    for name in profile.agent.state:
        for folder, subfolders, files in os.walk(os.path.join(profile.directory, name)):
            subfolders[:] = [it for it in subfolders if it not in ("cache", "node_modules")]
            yield from (os.path.join(folder, file) for file in files)
