"""Which paths git would ignore. The rules are read here, as a folder need not be a repository."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import parents, prefix_in, within

MAX_RULES_BYTES = 256 * 1024
# These hold whatever a project says, unless it tracks or names them: tools rebuild them.
USUAL = b"__pycache__/\nnode_modules/\n.venv/\n.mypy_cache/\n.pytest_cache/\n.ruff_cache/\n.tox/\n"

# Rules from above the folder: the folder's path as they see it, and their text.
Outer = Sequence[tuple[bytes, bytes]]


class Rules:
    """The rules in force in one folder. Later layers overrule earlier ones."""

    def __init__(self, layers: Sequence[tuple[bytes, int, bytes]] = (), seed: bytes = b"") -> None:
        """A layer is what to put before a path, how much to cut from its start, and the text."""
        self._layers = layers
        self._seed = seed
        self.digest = hashlib.sha256(repr((layers, seed)).encode()).digest()[:12]

    @classmethod
    def at_top(cls, outer: Outer, seed: bytes = b"") -> "Rules":
        return cls([(b"", 0, USUAL), *((prefix, 0, text) for prefix, text in outer)], seed)

    def below(self, folder: bytes, text: bytes) -> "Rules":
        """With the `.gitignore` of `folder`."""
        return Rules([*self._layers, (b"", len(folder), text)], self._seed)

    def ignores(self, path: bytes) -> bool:
        """A folder's path has a closing slash."""
        for prefix, cut, text in reversed(self._layers):
            found = _compile(text).check_file(os.fsdecode(prefix + path[cut:])).include
            if found is not None:
                return found
        return False


def outer_rules(
    folder: str, top: str, git_dir: str | None, users: str
) -> list[tuple[bytes, bytes]]:
    """The user's own rules, the repository's, and those of the folders from its `top` down."""
    disk = Disk()
    texts = [(top, users), (top, disk.read(f"{git_dir}/info/exclude") if git_dir else "")]
    above = [it for it in parents(folder) if within(it, top)]
    texts += [(it, disk.read(f"{it}/.gitignore", MAX_RULES_BYTES)) for it in reversed(above)]
    outer = [(prefix_in(base, folder), os.fsencode(text)) for base, text in texts if text]
    # Whoever runs a task inside an ignored folder means its files to count.
    ignored = Rules([(prefix, 0, text) for prefix, text in outer if prefix]).ignores(b"")
    return [(b"", os.fsencode(users))] if ignored else outer


@lru_cache(64)
def _compile(text: bytes) -> GitIgnoreSpec:
    patterns = []
    for line in os.fsdecode(text).removeprefix("\ufeff").split("\n"):
        with suppress(ValueError):  # Git, too, passes over a pattern that it cannot read.
            patterns.append(GitIgnoreSpecPattern(line.removesuffix("\r")))
    return GitIgnoreSpec(patterns, backend="simple")
