"""Loads the code that the supervisor can ever need, before it serves.

The package may be upgraded under a running supervisor. An import after that would mix two builds,
or fail halfway through a worker. Modules that commands load lazily, to start quickly, are
therefore loaded here.
"""

import sys
from importlib import import_module
from importlib.abc import MetaPathFinder

import anyio

from agent_box.core.agents import AGENT_TYPES, agent_for

from .common.logging import log
from .process import proxy_code

LAZY_MODULES = (
    "agent_box.core.settings.allowed_hosts",
    "agent_box.core.proxy.upstream",
    "agent_box.text.messages.home",
    "dotenv.parser",
    "encodings.idna",
    "encodings.utf_8_sig",
    "zoneinfo",
)
# These wait for a settings file in their format, because they take 3 MB between them. Each loads
# whole at once and shares no code with the rest, so a late import cannot mix two builds.
ON_DEMAND = frozenset({"pyjson5", "tomlkit", "yaml"})


def load_everything() -> None:
    for agent_type in AGENT_TYPES:
        agent_for(agent_type)
    for name in LAZY_MODULES:
        import_module(name)
    for name in ("Path", "open_process"):  # AnyIO, too, loads its parts on first use.
        getattr(anyio, name)
    proxy_code.archive()


class _LateImports(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name.partition(".")[0] not in sys.stdlib_module_names | ON_DEMAND:
            log.warning("late import", module=name)


def report_late_imports() -> None:
    """Log each other package that is imported from now on. The tests fail on such a line."""
    sys.meta_path.insert(0, _LateImports())
