"""Messages about reaching WSL from Windows, and Windows from inside WSL."""

from . import Wording

BAD_DISTRO_NAME = Wording(
    "wsl.bad_distro_name",
    "'{name}' is not the name of a WSL distribution. `wsl -l` lists them.",
    "“{name}”不是 WSL 发行版的名字。`wsl -l` 可以列出所有发行版。",
)
NO_SUCH_DISTRO = Wording(
    "wsl.no_such_distro",
    "WSL has no distribution named {name}. `wsl -l` lists them.",
    "WSL 里没有名为 {name} 的发行版。`wsl -l` 可以列出所有发行版。",
    terminal=(
        "Choose one with --distro or AGENT_BOX_DISTRO.",
        "请用 --distro 或 AGENT_BOX_DISTRO 选择一个。",
    ),
    window=('Choose one under "WSL distribution".', "请在“WSL 发行版”里选择一个。"),
    model="Ask the user to choose one of them.",
)
NAMED_DISTRO = Wording("wsl.named_distro", "the WSL distribution {name}", "WSL 发行版 {name}")
DEFAULT_DISTRO = Wording("wsl.default_distro", "the default WSL distribution", "默认的 WSL 发行版")
NOT_INSTALLED_IN_DISTRO = Wording(
    "wsl.not_installed_in_distro",
    "agent-box is not installed in {distro}: it is neither on the login shell's PATH nor in "
    "~/.local/bin. Install it there.",
    "{distro}里没有安装 agent-box：登录 shell 的 PATH 和 ~/.local/bin 里都没有。请在那里安装。",
    terminal=(
        "Or choose another distribution with --distro.",
        "也可以用 --distro 选择别的发行版。",
    ),
    window=('Or choose another under "WSL distribution".', "也可以在“WSL 发行版”里另选一个。"),
    model="Ask the user to do that, or to choose another distribution.",
)

WSL_DID_NOT_START = Wording(
    "wsl.did_not_start",
    'WSL did not start. wsl.exe says: "{output}" {advice}',
    "WSL 没有启动。wsl.exe 的输出是：“{output}”{advice}",
)
TURN_ON_VIRTUALISATION = Wording(
    "wsl.turn_on_virtualisation",
    "Turn on virtualisation in the firmware, then run `wsl --install --no-distribution`.",
    "请在固件设置里开启虚拟化，然后运行 `wsl --install --no-distribution`。",
)
INSTALL_WSL = Wording(
    "wsl.install_wsl",
    "Install WSL and a distribution with `wsl --install`.",
    "请用 `wsl --install` 安装 WSL 和一个发行版。",
)
UPDATE_WSL = Wording(
    "wsl.update_wsl",
    "Check that `wsl` opens a shell; `wsl --update` mends many faults.",
    "请确认 `wsl` 能打开 shell；`wsl --update` 可以解决不少问题。",
)
CANNOT_START_WSL_EXE = Wording(
    "wsl.cannot_start_wsl_exe",
    "Could not start wsl.exe: {reason}. Install WSL with `wsl --install`.",
    "无法启动 wsl.exe：{reason}。请用 `wsl --install` 安装 WSL。",
)
WSL_DID_NOT_ANSWER = Wording(
    "wsl.did_not_answer",
    "WSL did not answer within {seconds} seconds. Check that `wsl` opens a shell. "
    "If it hangs too, `wsl --shutdown` restarts WSL, ending everything that runs in it.",
    "WSL 在 {seconds} 秒内没有响应。请确认 `wsl` 能打开 shell。"
    "如果它也卡住，`wsl --shutdown` 可以重启 WSL，但会结束其中运行的所有程序。",
)

FOLDER_IN_OTHER_DISTRO = Wording(
    "wsl.folder_in_other_distro",
    "{path} is in the WSL distribution {owner}, but agent-box is using {ours}.",
    "{path} 在 WSL 发行版 {owner} 里，而 agent-box 正在使用 {ours}。",
    terminal=(
        "Pass --distro {owner}, or choose a folder in {ours}.",
        "请加上 --distro {owner}，或选择 {ours} 里的文件夹。",
    ),
    window=("Choose a folder in {ours}.", "请选择 {ours} 里的文件夹。"),
    model="Choose a folder in {ours}.",
)
DRIVE_NOT_MOUNTED = Wording(
    "wsl.drive_not_mounted",
    "WSL cannot see {path}. Mount its drive in WSL, or use a folder on a local disk.",
    "WSL 访问不到 {path}。请在 WSL 里挂载它所在的驱动器，或改用本地磁盘上的文件夹。",
)

INTEROP_CANNOT_RUN = Wording(
    "wsl.interop_cannot_run", "Could not run {program}: {reason}.", "无法运行 {program}：{reason}。"
)
INTEROP_DID_NOT_ANSWER = Wording(
    "wsl.interop_did_not_answer",
    "{program} did not answer in {seconds} seconds.",
    "{program} 在 {seconds} 秒内没有响应。",
)
INTEROP_FAILED = Wording(
    "wsl.interop_failed",
    "{program} ended with exit code {code}. {cause}",
    "{program} 已结束，退出码 {code}。{cause}",
)
