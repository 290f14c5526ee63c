"""The table of run options.

From its row follow an option's flag, its field in the protocol, its key in `profile.toml`, whether
a follow-up inherits it, and whether MCP may pass it. After changing a row, run `scripts/schema`.

Every `agent-box run` loads this module, so it imports neither `typing` nor `dataclasses`.
"""

from __future__ import annotations

from agent_box.text.messages import option_values as messages
from agent_box_protocol.errors import BoxError

from .option_kinds import (
    COUNT,
    DOLLARS,
    DURATION,
    HOSTS,
    PATHS,
    SIZE,
    SWITCH,
    TEXT,
    TEXTS,
    TOKENS,
    choice,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from agent_box_protocol.objects import Options

    from .option_kinds import Kind

    Scope = Literal["task", "first", "follow_up", "worker"]
    McpClass = Literal["free", "lower_only", "widens"]


class Option:
    """
    name: its field in the protocol, and its keyword in the Python client.
    flag: its name on the command line, without the dashes.
    scope: `task` is kept with the task, and follow-ups inherit it. The others hold for one
        worker: `first` is for `run` alone, `follow_up` for `continue` alone, `worker` for both.
    key: its name in a profile's `[options]`, if a profile may hold a default for it. A default
        with the scope `first` holds for an agent's first worker, and the task does not keep it.
    mcp: what a model may pass: any value (`free`), nothing above the profile's (`lower_only`), or
        nothing, because it `widens` what a worker can reach. With no class it is refused.
    off: the help for a `--no-FLAG` that turns it off, if it has one.
    sandbox: it shapes the sandbox, so an interactive launch takes it too.
    agent_only: it is refused for a plain command.
    """

    def __init__(
        self,
        name: str,
        kind: Kind,
        flag: str,
        help: str,
        *,
        metavar: str | None = None,
        scope: Scope = "task",
        key: str | None = None,
        mcp: McpClass | None = None,
        off: str | None = None,
        sandbox: bool = False,
        agent_only: bool = False,
    ) -> None:
        self.name = name
        self.kind = kind
        self.flag = flag
        self.help = help
        self.metavar = metavar
        self.scope = scope
        self.key = key
        self.mcp = mcp
        self.off = off
        self.sandbox = sandbox
        self.agent_only = agent_only


NET = choice("Net", "none", "allow", "standard", "public", "host")  # in order of reach

# fmt: off
TABLE = (
    Option("timeout_ms", DURATION, "timeout", "stop it after this long",
           metavar="TIME", key="timeout", mcp="free"),
    Option("model", TEXT, "model", "the agent's model",
           metavar="M", key="model", mcp="free", agent_only=True),
    Option("agent_args", TEXTS, "agent-arg", "pass ARG to the agent; repeatable",
           metavar="ARG", key="agent_args", mcp="widens", agent_only=True),
    Option("slash", SWITCH, "slash", "send the prompt as one of the agent's commands: '/review'",
           scope="worker", mcp="free", agent_only=True),
    Option("attach", PATHS, "attach", "give the agent a file, such as a screenshot; repeatable",
           metavar="FILE", scope="worker", mcp="free", agent_only=True),

    Option("scratch", SWITCH, "scratch", "work in a new, empty folder",
           scope="first", mcp="widens"),
    Option("worktree", SWITCH, "worktree",
           "work in a private clone of HEAD, whose changes wait until they are applied",
           scope="first", key="worktree", mcp="free",
           off="do without a clone, though the profile asks for one"),
    Option("uncommitted", SWITCH, "uncommitted", "start the clone with your uncommitted changes",
           scope="first", mcp="free"),
    Option("sync", SWITCH, "sync", "first merge your newer commits and conflicting edits",
           scope="follow_up", mcp="free"),
    Option("snapshot", SWITCH, "snapshot",
           "work on a private copy, applied when it ends well (an agent's default)",
           key="snapshot", mcp="widens",
           off="work in your folder itself, with no way back (a command's default)"),
    Option("secrets", SWITCH, "secrets",
           "give its copy or clone your real .env values and key files",
           key="secrets", mcp="widens", off="mask those values, and leave key files out (default)"),

    Option("setup", TEXT, "setup", "a shell command to run once, in the sandbox, before the work",
           metavar="CMD", scope="first", mcp="free", off="skip the project's set-up"),
    Option("check", TEXT, "check", "a shell command, such as the tests, that judges the work",
           metavar="CMD", mcp="free", off="skip the project's or the task's check"),
    Option("retry", COUNT, "retry", "send a failed check back to the agent, at most this often",
           metavar="N", mcp="free", agent_only=True),

    Option("ro", PATHS, "ro", "also let it read PATH",
           metavar="PATH", key="ro", mcp="widens", sandbox=True),
    Option("rw", PATHS, "rw", "also let it read and write PATH",
           metavar="PATH", key="rw", mcp="widens", sandbox=True),
    Option("repo", SWITCH, "repo",
           "from a subfolder: let it read the rest of the repository, and use git (as a copy does)",
           key="repo", mcp="widens", sandbox=True,
           off="from a subfolder: leave the rest of the repository and its git out"),
    Option("net", NET, "net",
           "what it reaches: nothing; its model and --allow-host; also registries and GitHub to"
           " read (a worker's default); every public address; or all that this machine does",
           key="net", mcp="widens", sandbox=True),
    Option("allow_hosts", HOSTS, "allow-host",
           "also admit a host, 127.0.0.1:PORT, or @npm, @pypi, @crates, @go or @github",
           metavar="H", key="allow_hosts", mcp="widens", sandbox=True),
    Option("memory_bytes", SIZE, "memory", "the most memory it may use",
           metavar="SIZE", key="memory", mcp="lower_only", sandbox=True),

    Option("gateway", SWITCH, "gateway",
           "also count the tokens of a subscription's login (an API key stays outside by default)",
           key="gateway", mcp="widens", off="let the agent hold its API key", sandbox=True),
    Option("max_tokens", TOKENS, "max-tokens", "stop it through the gateway after this many tokens",
           metavar="N", key="max_tokens", mcp="lower_only"),
    Option("max_cost", DOLLARS, "max-cost", "stop it through the gateway after this many dollars",
           metavar="USD", key="max_cost", mcp="lower_only"),
    Option("wait_for_limit", SWITCH, "wait-for-limit", "at a usage limit, wait for the reset",
           key="wait_for_limit", mcp="free", off="leave limits to the agent", agent_only=True),
)
# fmt: on

BY_NAME = {option.name: option for option in TABLE}
IN_PROFILES = {option.key: option for option in TABLE if option.key}
OF_RUN = [option for option in TABLE if option.scope != "follow_up"]
OF_CONTINUE = [option for option in TABLE if option.scope != "first"]
OF_LAUNCH = [option for option in TABLE if option.sandbox]


def inherited(params: Mapping[str, Any]) -> Options:
    """The options among a request's `params` that its task keeps."""
    kept: Any = {o.name: params[o.name] for o in TABLE if o.scope == "task" and o.name in params}
    options: Options = kept
    return options


def with_implied(options: Options) -> Options:
    """`options`, with what they imply where they do not say otherwise."""
    implied: Options = {}
    if "max_tokens" in options or "max_cost" in options:
        implied["gateway"] = True
    return options | implied | options


def as_stored(options: Options) -> Options:
    """A profile's or a task's options. Hosts with no mode mean `allow`, as they always have."""
    if options.get("allow_hosts") and "net" not in options:
        return options | {"net": "allow"}
    return options


def merge(defaults: Options, asked: Options) -> Options:
    """`asked` over the stored `defaults`. Paths and hosts add up; every other option is replaced.

    Raises `BoxError` if `asked` contradicts itself.
    """
    asked, defaults = with_implied(asked), as_stored(defaults)
    if asked.get("allow_hosts") and "net" not in asked:
        # Naming a host asks for a network that has a list, and `none` widens by that host alone.
        usual = defaults.get("net", "standard")
        asked["net"] = "standard" if usual == "host" else "allow" if usual == "none" else usual
    if asked.get("allow_hosts") and asked.get("net") in ("host", "none"):
        raise BoxError("invalid", messages.HOSTS_NEED_NET_ALLOW(net=asked["net"]))
    budgets = ("max_tokens", "max_cost")
    if asked.get("gateway") is False:
        if any(name in asked for name in budgets):
            raise BoxError("invalid", messages.BUDGET_WITHOUT_GATEWAY())
        if any(name in defaults for name in budgets):
            raise BoxError("invalid", messages.NO_GATEWAY_DROPS_BUDGET())
    earlier: Any = defaults
    merged: Any = defaults | asked
    for name in defaults.keys() & asked.keys():
        if BY_NAME[name].kind.adds_up:
            merged[name] = list(dict.fromkeys(earlier[name] + merged[name]))
    return with_implied(merged)
