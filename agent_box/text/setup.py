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
COPIES_WITH_OVERLAY = Phrase(
    "an overlay: a task's private copy shares the project's large folders, and can change them",
    "使用 overlay：任务的私有副本共用项目里的大文件夹，并且可以修改它们",
)
COPIES_PLAIN = Phrase(
    "a plain copy: overlays do not work here, so large folders are read-only in a task",
    "使用普通副本：这里无法使用 overlay，所以大文件夹在任务里是只读的",
)
COPIES_PLAIN_FIX = Phrase(
    "Overlays need Linux 5.11, a bwrap that is not setuid, a security policy that allows them "
    "(AppArmor may not), and agent-box's home on a file system such as ext4.",
    "overlay 需要 Linux 5.11、非 setuid 的 bwrap、允许它的安全策略（AppArmor 可能不允许），"
    "并且 agent-box 的数据目录要位于 ext4 之类的文件系统上。",
)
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
NO_ANSWER = Phrase(
    "{program} did not answer within {seconds} seconds.", "{program} 在 {seconds} 秒内没有响应。"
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
SAME_BUILD_FIX = Phrase(
    "The supervisor runs the build {theirs}, and this client is {ours}. "
    "Install the same build on both sides, then run `agent-box shutdown --if-idle`.",
    "监管进程运行的构建是 {theirs}，而此客户端是 {ours}。"
    "请在两端安装相同的构建，然后运行 `agent-box shutdown --if-idle`。",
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

SERVICE_NEEDS_WSL = Phrase(
    "The service runs inside WSL. Run this command there.",
    "服务运行在 WSL 里。请在那里运行此命令。",
)
SERVICE_DOES_NOT_START = Phrase(
    "The units are installed, but the service does not start. "
    "`journalctl --user-unit {service} --user-unit {socket}` says why.",
    "单元文件已安装，但服务无法启动。"
    "原因见 `journalctl --user-unit {service} --user-unit {socket}`。",
)
UNITS_NOT_WRITABLE = Phrase(
    "Could not write the units in {folder}: {cause}. Make it writable.",
    "无法在 {folder} 中写入单元文件：{cause}。请让它可写。",
)
SUPERVISOR_STAYS = Phrase(
    "The supervisor of {home} does not exit. See {log}.",
    "{home} 的监管进程没有退出。请查看 {log}。",
)
WOULD_STOP_WORKERS = Phrase(
    "This restarts the supervisor, which would stop {workers}. "
    "Try again after `agent-box wait {ids}`.",
    "此操作会重启监管进程，从而停止 {workers}。请在 `agent-box wait {ids}` 之后再试。",
)
COMMAND_FAILED = Phrase("`{command}` failed: {cause}", "`{command}` 运行失败：{cause}")
NO_USER_MANAGER = Phrase(
    "No systemd user manager answers ({cause}). {fix} "
    "agent-box works without one: any command starts the supervisor.",
    "systemd 用户管理器没有响应（{cause}）。{fix}"
    "没有它 agent-box 也能工作：任何命令都会启动监管进程。",
)
ENABLE_SYSTEMD_FIX = Phrase(
    "Put `systemd=true` under `[boot]` in /etc/wsl.conf, then run `wsl --shutdown`.",
    "请在 /etc/wsl.conf 的 `[boot]` 下写入 `systemd=true`，然后运行 `wsl --shutdown`。",
)
LOG_IN_FIX = Phrase("Log in directly, not through su or sudo.", "请直接登录，不要通过 su 或 sudo。")
BAD_SOCKET_PATH = Phrase(
    "systemd cannot listen on {path!r}: the path must be printable and at most {most} bytes long. "
    "Set AGENT_BOX_HOME to another folder.",
    "systemd 无法监听 {path!r}：路径只能含可打印字符，且不超过 {most} 字节。"
    "请把 AGENT_BOX_HOME 设为别的文件夹。",
)
BAD_PROGRAM_PATH = Phrase(
    "systemd will not run {path!r}, whose path has a quote, a backslash or a control character. "
    "Install agent-box in another folder.",
    "systemd 不会运行 {path!r}：它的路径含有引号、反斜杠或控制字符。"
    "请把 agent-box 安装到别的文件夹。",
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
    "wsl.exe answers, so a running worker can keep WSL from stopping.",
    "wsl.exe 可用，任务运行期间可保持 WSL 不停止。",
)
CANNOT_HOLD = Phrase(
    "A worker cannot keep WSL from stopping: {cause}", "任务无法保持 WSL 运行：{cause}"
)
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
DOCTOR_TIMED_OUT = Phrase(
    "`agent-box doctor` did not end within {seconds} seconds. Run it in WSL.",
    "`agent-box doctor` 在 {seconds} 秒内没有结束。请在 WSL 中运行它。",
)
WSL_UNREACHABLE = Phrase("Could not run agent-box in WSL.", "无法在 WSL 中运行 agent-box。")
