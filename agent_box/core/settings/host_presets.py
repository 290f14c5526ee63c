"""Names for the hosts that one package registry or forge needs, as in `--allow-host @npm`."""

from collections.abc import Iterable

from agent_box.text.messages import host_patterns as messages
from agent_box_protocol.errors import BoxError

PRESETS = {
    "@npm": ("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"),
    "@pypi": ("pypi.org", "files.pythonhosted.org"),
    "@crates": ("crates.io", "index.crates.io", "static.crates.io"),
    "@go": ("proxy.golang.org", "sum.golang.org"),
    "@github": ("github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"),
}


def expand(patterns: Iterable[str]) -> list[str]:
    """`patterns`, with each preset replaced by its hosts. Raises `BoxError` for an unknown one."""
    hosts: list[str] = []
    for pattern in patterns:
        name = pattern.strip().lower()
        if name.startswith("@") and name not in PRESETS:
            message = messages.NO_SUCH_HOST_PRESET(pattern=repr(pattern), known=list(PRESETS))
            raise BoxError("invalid", message)
        hosts += PRESETS.get(name, [pattern])
    return list(dict.fromkeys(hosts))
