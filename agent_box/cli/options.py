"""Arguments that several commands share, and what they become on the wire."""

from __future__ import annotations

import os
from argparse import ArgumentTypeError

from agent_box_protocol.errors import BoxError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable, Iterable

    from agent_box_protocol.objects import Options


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_id(parser: ArgumentParser, *, many: bool = False) -> None:
    """Optional to argparse, so that `worker_id` can explain a missing one."""
    name, count = ("ids", "*") if many else ("id", "?")
    parser.add_argument(name, nargs=count, metavar="ID", help="a worker's number: 7 or '#7'")


def worker_id(text: str | None) -> int:
    if text is None:
        raise BoxError(
            "invalid",
            "An id is missing. Write 7, not #7: an unquoted # starts a shell comment. "
            "`agent-box status` shows the ids.",
        )
    digits = text.removeprefix("#")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 15):
        raise BoxError("invalid", f"{text!r} is not an id. Give a worker's number, such as 7.")
    return int(digits)


def worker_ids(texts: list[str]) -> list[int]:
    """At least one, each once."""
    return list(dict.fromkeys(map(worker_id, texts))) if texts else [worker_id(None)]


def count(text: str) -> int:
    """An argparse type: 0 or more."""
    if not text.strip().isdecimal():
        raise ArgumentTypeError(f"give a whole number, 0 or more, not {text!r}")
    return int(text)


def add_sandbox_options(parser: ArgumentParser, *, cwd: bool = True) -> None:
    add = parser.add_argument_group("sandbox options").add_argument
    if cwd:
        add("--cwd", metavar="DIR", help="the working directory (default: this one)")
    add(
        "--env",
        action="append",
        metavar="K[=V]",
        help="set a variable; K alone passes its value from here, which suits secrets",
    )
    add("--ro", action="append", metavar="PATH", help="also let it read PATH")
    add("--rw", action="append", metavar="PATH", help="also let it read and write PATH")
    add(
        "--net",
        choices=("host", "none", "allow"),
        help="the whole network (default), none, or only allowed hosts and the agent's model",
    )
    add("--allow-host", action="append", metavar="H", help="allow a host; implies --net allow")
    add("--memory", metavar="SIZE", help="the most memory it may use, such as 2G")


def add_run_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--timeout", metavar="TIME", help="stop it after this long, such as 90s or 10m")
    add("--model", metavar="M", help="the agent's model")
    add("--agent-arg", action="append", metavar="ARG", help="pass ARG to the agent; repeatable")


def options(args: Namespace, path: Callable[[str], str] = os.path.abspath) -> Options:
    """The sandbox and run options that were given. Pass `Client.path` for a supervisor's."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    found: Options = {}
    if "timeout" in given:
        from ..settings.units import parse_duration

        found["timeout_ms"] = parse_duration(args.timeout)
        if not found["timeout_ms"]:
            raise BoxError("invalid", "--timeout must be more than 0. Write 90s or 10m.")
    if "memory" in given:
        from ..settings.units import parse_size

        found["memory_bytes"] = parse_size(args.memory)
    if "model" in given:
        found["model"] = args.model
    if "agent_arg" in given:
        found["agent_args"] = args.agent_arg
    if "ro" in given:
        found["ro"] = [path(item) for item in args.ro]
    if "rw" in given:
        found["rw"] = [path(item) for item in args.rw]
    if "net" in given:
        found["net"] = args.net
    if "allow_host" in given:
        if given.get("net", "allow") != "allow":
            raise BoxError("invalid", f"--allow-host needs --net allow, not --net {args.net}.")
        found["allow_hosts"] = args.allow_host
    return found


def env_values(items: Iterable[str] | None) -> dict[str, str]:
    """`--env K=V` and `--env K`, which takes the value that K has here."""
    values = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not equals and name not in os.environ:
            raise BoxError("invalid", f"{name} is not set. Export it, or give --env {name}=VALUE.")
        values[name] = value if equals else os.environ[name]
    return values
