"""Messages about the supervisor's own process, and the proxies that it starts."""

from . import Wording

HOME_ALREADY_SERVED = Wording(
    "serving.already_served",
    "A supervisor already serves {path}.",
    "已经有一个监管进程在为 {path} 服务。",
    terminal=("`agent-box shutdown` stops it.", "`agent-box shutdown` 可以停止它。"),
    window=("", ""),
    model="",
)
CLIENT_PROTOCOL_NEWER = Wording(
    "serving.newer_protocol",
    "This client (agent-box {client}) speaks protocol {client_protocol}, and the supervisor "
    "(agent-box {version}) only {protocol}. Install the same version on both sides.",
    "这个客户端（agent-box {client}）使用协议 {client_protocol}，而监管进程（agent-box {version}）"
    "只支持 {protocol}。请在两边安装同一个版本。",
    terminal=(
        "Then run `agent-box shutdown --if-idle`.",
        "然后运行 `agent-box shutdown --if-idle`。",
    ),
    window=("", ""),
    model="Ask the user to do that.",
)
SUPERVISOR_DID_NOT_EXIT = Wording(
    "serving.did_not_exit",
    "The supervisor (pid {pid}) has not exited. See its supervisor.log.",
    "监管进程（pid {pid}）还没有退出。请查看它的 supervisor.log。",
)
PROXY_PROCESS_NOT_STARTED = Wording(
    "serving.proxy_not_started",
    "The proxy for the allowed hosts or the gateway did not start. See supervisor.log.",
    "用于允许的主机或网关的代理没能启动。请查看 supervisor.log。",
)
PROXY_PROCESS_ENDED = Wording(
    "serving.proxy_ended",
    "The network proxy ended unexpectedly, so this worker can reach no host.",
    "网络代理意外退出，所以这个任务连不上任何主机。",
)
