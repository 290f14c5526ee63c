"""The value that each run option has if its field is left empty, and where that comes from."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from agent_box.core.settings import run_options
from agent_box.core.settings.option_kinds import SWITCH
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import Hello, ProjectInfo

Source = Literal["default", "settings", "profile", "project", "task", "implied"]

# An option that is not listed here is unset, or off if it is a switch.
DEFAULTS: dict[str, Any] = {"net": "standard", "retry": 0, "repo": True, "gateway": None}


@dataclass(frozen=True)
class Usual:
    value: Any
    source: Source


def usual_options(
    hello: Hello | None,
    stored: Mapping[str, Any],
    source: Source,
    typed: Mapping[str, Any],
    project: ProjectInfo | None = None,
) -> dict[str, Usual]:
    """`stored` are the options of a profile or a task, and `typed` those that the form gives."""
    usual = {}
    for option in run_options.TABLE:
        unset = False if option.kind is SWITCH else None
        usual[option.name] = Usual(DEFAULTS.get(option.name, unset), "default")
    kept = run_options.with_implied(run_options.as_stored(run_options.inherited(stored)))
    usual |= {name: Usual(value, source) for name, value in {**stored, **kept}.items()}
    if typed.get("snapshot") is False and "repo" not in stored:
        usual["repo"] = Usual(False, "implied")
    with suppress(BoxError):  # The supervisor says what is wrong when the task is started.
        merged: Mapping[str, Any] = run_options.merge(kept, run_options.inherited(typed))
        for name in ("net", "gateway"):
            if name not in typed and merged.get(name, usual[name].value) != usual[name].value:
                usual[name] = Usual(merged[name], "implied")
    if hello and not 0 < stored.get("timeout_ms", 0) <= hello["job_max_ms"]:
        usual["timeout_ms"] = Usual(hello["job_max_ms"], "settings")
    if project:
        commands = {"setup": project["setup"], "check": project["check"]}
        usual |= {name: Usual(it, "project") for name, it in commands.items() if it}
    return usual
