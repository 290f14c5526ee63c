"""Which run options a model may pass or inherit, going by their class in the table."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field

from agent_box_protocol.errors import BoxError

from ..core.settings.run_options import BY_NAME, NET, Option

_TYPES: dict[str, Any] = {"str": str, "bool": bool, "Positive": int, "Count": int, "Dollars": float}
_TYPES["list[str]"] = list[str]


def is_offered(option: Option) -> bool:
    # The time limit is an argument of its own, in seconds.
    return option.mcp in ("free", "lower_only") and option.name != "timeout_ms"


def offer(options: Iterable[Option]) -> Callable[[Any], Any]:
    """Decorates a tool that takes `**options`, so that its schema lists those a model may pass."""

    def decorate(tool: Any) -> Any:
        signature = inspect.signature(tool)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        offered = filter(is_offered, options)
        tool.__signature__ = signature.replace(parameters=[*own, *map(_parameter, offered)])
        return tool

    return decorate


def _parameter(option: Option) -> inspect.Parameter:
    about = f"{option.help[0].upper()}{option.help[1:]}."
    if option.name == "check":
        about += " It is added to the project's or the task's own, and never replaces that."
    elif option.name == "attach":
        about = (
            "Files for the agent, such as screenshots, from the task's directory or absolute. "
            "They must lie inside the server's directories, and hold no secrets."
        )
    elif option.off and option.kind.wire == "str":
        about += f" With an empty string, {option.off}."
    described = Field(description=about)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[_TYPES[option.kind.wire] | None, described],
    )


def check_passed(passed: Mapping[str, Any], usual: Mapping[str, Any]) -> None:
    """Raises `BoxError` for a limit that is above the profile's own."""
    for name, value in passed.items():
        lowers_only = BY_NAME[name].mcp == "lower_only"
        if lowers_only and value is not None and value > usual.get(name, value):
            raise BoxError("invalid", f"{name} may be at most the profile's own, {usual[name]}.")


def reaches_further(options: Mapping[str, Any], usual: Mapping[str, Any]) -> bool:
    """Whether a task's `options` give a worker more than the `usual` ones of its profile."""
    if "net" not in options:
        # The profile may have been narrowed since the task began.
        options = {**options, "net": "allow" if options.get("allow_hosts") else "standard"}
    return any(_is_wider(name, value, usual) for name, value in options.items())


def _is_wider(name: str, value: Any, usual: Mapping[str, Any]) -> bool:
    option = BY_NAME.get(name)  # A newer supervisor may know more options.
    if option and option.mcp in ("free", "lower_only"):
        return False
    if name == "snapshot":
        return False  # The task's workspace tells whether it has a copy, and is tested itself.
    if name == "repo":
        return bool(value and not usual.get(name, True))
    if name == "secrets":
        return bool(value and not usual.get(name))
    if name == "gateway":
        return not value and bool(usual.get(name, True))
    if name == "net":
        reach = NET.choices
        return value not in reach or reach.index(value) > reach.index(usual.get(name, "standard"))
    if isinstance(value, list):
        return not set(value) <= set(usual.get(name, []))
    return bool(value != usual.get(name, False))
