"""The text of `agent-box --help`: the commands, grouped by the job that they do."""

INTRODUCTION = """\
Hand a job to a coding agent in a sandbox, let the project's own check judge it,
read what changed, and keep it or take it back."""

GROUPS = {
    "the daily loop": ("run", "batch", "tasks", "diff", "check", "apply", "land", "undo"),
    "watch and read": ("status", "wait", "logs", "inbox", "files", "compare", "usage", "gui"),
    "steer a task": (
        "continue",
        "rewind",
        "exec",
        "shell",
        "preview",
        "open",
        "allow",
        "cancel",
        "done",
        "drop",
        "reopen",
    ),
    "profiles (an agent with its login)": (
        *("create", "login", "list", "show", "edit", "delete", "profile", "launch", "sessions"),
    ),
    "this machine": ("doctor", "prune", "service", "serve", "shutdown", "completion"),
    "for other programs": ("mcp", "relay"),
}

EXAMPLES = """\
examples:
  agent-box create work --type cc && agent-box login work      once
  agent-box run --check "make test" "fix the failing tests"
  agent-box diff last                                          then keep it, or:
  agent-box undo last

An ID is a worker's number, or `last` for the newest one of the project that you are in.
`agent-box COMMAND --help` says more about each command."""


def overview(summaries: dict[str, str]) -> str:
    """A command that is in no group is a shortcut that launches one kind of agent."""
    parts = [INTRODUCTION]
    for title, names in GROUPS.items():
        lines = [f"  {name:<11} {summaries[name]}" for name in names if name in summaries]
        parts.append("\n".join([f"{title}:", *lines]))
    grouped = {name for names in GROUPS.values() for name in names}
    shortcuts = ", ".join(name for name in summaries if name not in grouped)
    return "\n\n".join([*parts, f"launch, for one kind of agent:\n  {shortcuts}"])
