"""Messages about reaching the supervisor, and about losing the link to it."""

from . import Wording

SUPERVISOR_NOT_RUNNING = Wording(
    "link.not_running", "No supervisor is running.", "监管进程没有在运行。"
)
HOME_OF_OTHER_USER = Wording(
    "link.home_closed",
    "{path} is closed to this user. Set AGENT_BOX_HOME to your own folder.",
    "当前用户无权访问 {path}。请把 AGENT_BOX_HOME 设为你自己的文件夹。",
)
SUPERVISOR_NOT_REACHED = Wording(
    "link.not_reached",
    "Could not reach a supervisor: {cause}. See {log}.",
    "无法连上监管进程：{cause}。请查看 {log}。",
    terminal=("`agent-box doctor` checks this machine.", "`agent-box doctor` 可以检查这台机器。"),
    window=("", ""),
    model="Ask the user to look into it.",
)
LINK_GIVEN_UP = Wording(
    "link.lost",
    "Lost the link to the supervisor ({cause}). {consequence}",
    "与监管进程的连接断了（{cause}）。{consequence}",
    terminal=("Check with `agent-box status`.", "请用 `agent-box status` 查看。"),
    window=("", ""),
    model="",
)
METHOD_OF_OTHER_BUILD = Wording(
    "link.unknown_method",
    "The supervisor (agent-box {theirs}, protocol {their_protocol}) does not know {method}; this "
    "client is agent-box {ours}, protocol {our_protocol}. Install the same version on both sides.",
    "监管进程（agent-box {theirs}，协议 {their_protocol}）不认识 {method}；"
    "这个客户端是 agent-box {ours}，协议 {our_protocol}。请在两边安装同一个版本。",
    terminal=(
        "Then run `agent-box shutdown` when no worker is running.",
        "然后在没有任务运行时执行 `agent-box shutdown`。",
    ),
    window=("", ""),
    model="Ask the user to do that.",
)

# Each of these is the `cause` of a message above.
SOCKET_SILENT = Wording(
    "link.socket_silent",
    "none answered on {path} in {seconds} s",
    "{path} 在 {seconds} 秒内无人应答",
)
START_TOO_SLOW = Wording(
    "link.start_too_slow", "it was not ready after {seconds} s", "它在 {seconds} 秒后仍未就绪"
)
ENDED_WHILE_STARTING = Wording(
    "link.ended_early", "it ended as it was starting", "它刚启动就退出了"
)
SUPERVISOR_HUNG_UP = Wording(
    "link.hung_up", "the supervisor closed the connection", "监管进程关闭了连接"
)
SUPERVISOR_SILENT = Wording("link.silent", "the supervisor stopped answering", "监管进程不再应答")
SUPERVISOR_HAS_GONE = Wording("link.gone", "it is no longer running", "它已不在运行")

# Each of these is the `consequence` of a lost link.
NO_WORKER_IS_LEFT = Wording(
    "link.no_worker_left", "No worker outlives its supervisor.", "监管进程退出后不会留下任何任务。"
)
MAYBE_CARRIED_OUT = Wording(
    "link.maybe_carried_out",
    "The request may have been carried out: look first, before you repeat it.",
    "请求可能已经执行：重试之前请先查看。",
)
WORKERS_MAY_RUN_ON = Wording(
    "link.workers_may_run", "Workers may still be running.", "任务可能还在运行。"
)
