"""Messages about the words that were typed on the command line. No other front end shows them."""

from . import Wording


def _for_terminal_only(name: str, shared: tuple[str, str], advice: tuple[str, str]) -> Wording:
    return Wording(f"typed_command.{name}", *shared, terminal=advice, window=("", ""), model="")


_NO_COMMAND = ("There is no command {word}.", "没有 {word} 这个命令。")

UNKNOWN_COMMAND = _for_terminal_only(
    "unknown",
    _NO_COMMAND,
    ("`agent-box --help` lists them.", "`agent-box --help` 会列出所有命令。"),
)
UNKNOWN_COMMAND_LIKE = _for_terminal_only(
    "unknown_like", _NO_COMMAND, ("Did you mean `{command}`?", "你是想用 `{command}` 吗？")
)
UNKNOWN_COMMAND_LIKE_TWO = _for_terminal_only(
    "unknown_like_two",
    _NO_COMMAND,
    ("Did you mean `{first}` or `{second}`?", "你是想用 `{first}` 或 `{second}` 吗？"),
)
DSH_IS_NOT_INTERACTIVE = _for_terminal_only(
    "dsh",
    ("dsh has no terminal interface.", "dsh 没有终端界面。"),
    (
        'Give it a job with: agent-box run -p PROFILE "…"',
        '请这样交给它任务：agent-box run -p PROFILE "…"',
    ),
)
ID_IN_PLACE_OF_PROFILE = _for_terminal_only(
    "id_for_profile",
    ("There is no profile {name}.", "没有名为 {name} 的配置。"),
    (
        "To see a worker, run `agent-box status {id}`. `agent-box diff {id}` shows its changes.",
        "要查看任务，请运行 `agent-box status {id}`。`agent-box diff {id}` 会显示它的改动。",
    ),
)
LAST_IS_ELSEWHERE = _for_terminal_only(
    "last_elsewhere",
    (
        "The project {here} has no task, and the newest worker, #{id}, belongs to {project}. "
        "Nothing was done.",
        "项目 {here} 还没有任务，而最新的 #{id} 属于 {project}。没有做任何操作。",
    ),
    (
        "If you mean that one, write {id} in place of `last`.",
        "如果你指的就是它，请把 `last` 换成 {id}。",
    ),
)
CANCEL_IDS_AND_ALL = _for_terminal_only(
    "ids_and_all",
    ("It is not clear which workers to stop.", "不清楚要停止哪些任务。"),
    ("Give ids or --all, not both.", "请给出编号或 --all，不要同时给。"),
)
COMMAND_NEEDS_LINUX = _for_terminal_only(
    "needs_linux",
    ("The supervisor and its relay run on Linux.", "监管进程和它的中继只能在 Linux 上运行。"),
    ("Run `agent-box {command}` inside WSL.", "请在 WSL 里运行 `agent-box {command}`。"),
)
