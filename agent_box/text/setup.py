"""What `doctor` and `service` say."""

from . import Phrase

STATES = {
    "ok": Phrase("ok", "正常"),
    "info": Phrase("note", "说明"),
    "warn": Phrase("warn", "注意"),
    "fail": Phrase("FAIL", "失败"),
}

SANDBOX_WORKS = Phrase("{version} ran a command", "{version} 已成功运行命令")
SANDBOX_BROKEN = Phrase("No worker can start.", "无法启动任何任务。")
UNREADABLE = Phrase("Could not read {path}.", "无法读取 {path}。")
PROFILE_BROKEN = Phrase("The profile {name} cannot be used.", "配置 {name} 无法使用。")
CONFIG = Phrase(
    "{workers} workers at once, {minutes:g} minutes each",
    "最多同时运行 {workers} 个任务，每个最长 {minutes:g} 分钟",
)
FAR_SIDE = Phrase(
    "For the other checks, run `agent-box doctor` on the supervisor's machine.",
    "其余检查请在监管进程所在的机器上运行 `agent-box doctor`。",
)

STATE_ON_WINDOWS = Phrase(
    "{path} is on a Windows drive, where sockets and the database do not work.",
    "{path} 位于 Windows 磁盘上，套接字和数据库在那里无法工作。",
)
STATE_BROKEN = Phrase(
    "Could not make a file and a socket in {path}: {cause}.",
    "无法在 {path} 中创建文件和套接字：{cause}。",
)
STATE_FIX = Phrase(
    "Set AGENT_BOX_HOME to a writable folder on a Linux disk with free space.",
    "请将 AGENT_BOX_HOME 设为 Linux 磁盘上可写且有剩余空间的目录。",
)

LIMITS = Phrase(
    "memory is limited by {memory}, processes by {processes}",
    "内存限制方式：{memory}；进程数限制方式：{processes}",
)
NOTHING = Phrase("nothing", "无")
NOT_ROOT_FIX = Phrase(
    "An rlimit does not bind root. Use an ordinary account, or `agent-box service install`.",
    "rlimit 对 root 无效。请使用普通账户，或运行 `agent-box service install`。",
)
CGROUP_FIX = Phrase(
    "An rlimit bounds memory per process. The service, on cgroup v2, bounds a worker's total.",
    "rlimit 只限制单个进程的内存，不限制总和。在 cgroup v2 上以服务方式运行则可限制总和。",
)

AGENT_ABSENT = Phrase("{program} is not on PATH", "PATH 中没有 {program}")
AGENT_UNUSABLE = Phrase(
    "{path} belongs to Windows or is not executable, and there is no other on PATH.",
    "{path} 是 Windows 程序或不可执行，PATH 中也没有其他可用的版本。",
)
AGENT_BROKEN = Phrase(
    "`{program} --version` fails in the sandbox: {said}",
    "`{program} --version` 在沙箱中运行失败：{said}",
)
AGENT_FIX = Phrase("To install it in Linux: {command}", "在 Linux 中安装：{command}")

SUPERVISOR_ABSENT = Phrase(
    "not running; the next command starts it (client {client})",
    "未运行；下一条命令会启动它（客户端 {client}）",
)
SUPERVISOR_RUNNING = Phrase(
    "{version}, pid {pid} (client {client})", "{version}，pid {pid}（客户端 {client}）"
)
SUPERVISOR_UNREACHABLE = Phrase("Could not reach the supervisor.", "无法连接监管进程。")
SAME_VERSION_FIX = Phrase(
    "Install the same version on both sides, then run `agent-box shutdown --if-idle`.",
    "请在两端安装相同版本，然后运行 `agent-box shutdown --if-idle`。",
)

NO_SYSTEMD = Phrase(
    "No systemd user manager answers; the supervisor starts on demand.",
    "没有可用的 systemd 用户管理器；监管进程将按需启动。",
)
SERVICE_ABSENT = Phrase(
    "The service is not installed; the supervisor starts on demand.",
    "服务未安装；监管进程将按需启动。",
)
SERVICE_ELSEWHERE = Phrase(
    "The service uses another AGENT_BOX_HOME: {home}", "服务使用的是另一个 AGENT_BOX_HOME：{home}"
)
SERVICE_OFF = Phrase(
    "The service is installed, but its socket is stopped or disabled.",
    "服务已安装，但其套接字已停止或被禁用。",
)
SERVICE_RUNNING = Phrase("The service is running (pid {pid}).", "服务正在运行（pid {pid}）。")
SERVICE_WAITING = Phrase(
    "The service is listening; the first client starts it.", "服务正在监听；首个客户端会启动它。"
)
SERVICE_REMOVED = Phrase(
    "The service is removed. The supervisor now starts on demand.",
    "服务已移除。监管进程今后将按需启动。",
)
INSTALL_FIX = Phrase(
    "`agent-box service install` sets it up.", "运行 `agent-box service install` 即可设置。"
)
LINGER_FIX = Phrase(
    "Your last logout stops it, and its workers. `loginctl enable-linger` keeps them running.",
    "最后一次注销会停止服务及其任务。运行 `loginctl enable-linger` 可让它们继续运行。",
)

WSL1 = Phrase("This is WSL 1, where bubblewrap cannot run.", "当前是 WSL 1，无法运行 bubblewrap。")
WSL1_FIX = Phrase(
    "In Windows, run `wsl --set-version NAME 2`.",
    "请在 Windows 中运行 `wsl --set-version NAME 2`。",
)
IDLE_UNKNOWN = Phrase("Could not read .wslconfig.", "无法读取 .wslconfig。")
IDLE_NEVER = Phrase("WSL is set never to stop when idle.", "WSL 已设为空闲时不停止。")
IDLE_AFTER = Phrase(
    "WSL stops {seconds:g} seconds after its last Windows client.",
    "最后一个 Windows 客户端退出 {seconds:g} 秒后，WSL 会停止。",
)
CAN_HOLD = Phrase(
    "wsl.exe answers, so a worker can hold it up.",
    "wsl.exe 可用，任务运行期间可保持 WSL 不停止。",
)
CANNOT_HOLD = Phrase("A worker cannot hold it up: {cause}", "任务无法保持 WSL 运行：{cause}")
HOLD_FIX = Phrase(
    "Turn on `[interop]` in /etc/wsl.conf, or put `instanceIdleTimeout=-1` under `[general]` in "
    "%USERPROFILE%\\.wslconfig. Then run `wsl --shutdown`.",
    "请在 /etc/wsl.conf 中启用 `[interop]`，或在 %USERPROFILE%\\.wslconfig 的 `[general]` 下写入 "
    "`instanceIdleTimeout=-1`，然后运行 `wsl --shutdown`。",
)
BOTH_SIDES = Phrase(
    "agent-box {ours} on Windows, {theirs} in {distro}",
    "Windows 上为 agent-box {ours}，{distro} 中为 {theirs}",
)
WSL_UNREACHABLE = Phrase("Could not run agent-box in WSL.", "无法在 WSL 中运行 agent-box。")
