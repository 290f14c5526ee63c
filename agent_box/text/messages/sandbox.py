"""Messages about starting a sandbox, and about the limits that a worker ran into."""

from . import Wording

BWRAP_MISSING = Wording(
    "sandbox.bwrap_missing",
    "bubblewrap (bwrap) is not installed, and nothing runs without it: sudo apt install bubblewrap",
    "没有安装 bubblewrap（bwrap），缺少它什么都无法运行。请安装：sudo apt install bubblewrap",
)
SANDBOX_START_FAILED = Wording(
    "sandbox.sandbox_start_failed",
    "The sandbox could not start ({output}). {advice}",
    "沙箱无法启动（{output}）。{advice}",
)
BWRAP_GAVE_NO_REASON = Wording("sandbox.bwrap_gave_no_reason", "no reason given", "没有给出原因")
CONVERT_WSL1 = Wording(
    "sandbox.convert_wsl1",
    "WSL1 cannot run bubblewrap. In Windows, convert the distribution: `wsl --set-version NAME 2`",
    "WSL1 无法运行 bubblewrap。请在 Windows 里转换该发行版：`wsl --set-version NAME 2`",
)
LOAD_APPARMOR_PROFILE = Wording(
    "sandbox.load_apparmor_profile",
    "AppArmor is probably denying bubblewrap its user namespace, as Ubuntu 24.04 does. Load a "
    "profile for it: {command}",
    "很可能是 AppArmor 不允许 bubblewrap 创建用户命名空间（Ubuntu 24.04 就是如此）。"
    "请为它加载规则：{command}",
)
ALLOW_USER_NAMESPACES = Wording(
    "sandbox.allow_user_namespaces",
    "This system does not allow user namespaces. The sysctl user.max_user_namespaces must be "
    "above 0, and kernel.unprivileged_userns_clone must be 1 where it exists. A container must "
    "be started with namespaces allowed.",
    "这个系统不允许用户命名空间。sysctl 的 user.max_user_namespaces 必须大于 0，"
    "kernel.unprivileged_userns_clone（如果有）必须为 1。容器则须在启动时允许命名空间。",
)
UNMASK_PROC = Wording(
    "sandbox.unmask_proc",
    "Parts of /proc are masked here, as in most containers. Start the container with {option}.",
    "和多数容器一样，这里的 /proc 有一部分被屏蔽了。请在启动容器时加上 {option}。",
)
UPGRADE_BWRAP = Wording(
    "sandbox.upgrade_bwrap",
    "agent-box needs bubblewrap 0.6.1 or newer: sudo apt install bubblewrap",
    "agent-box 需要 bubblewrap 0.6.1 或更新的版本：sudo apt install bubblewrap",
)
CHECK_THE_MACHINE = Wording(
    "sandbox.check_the_machine",
    "",
    "",
    terminal=(
        "`agent-box doctor` checks the machine, and `run --explain` lists the mounts.",
        "`agent-box doctor` 可以检查这台机器，`run --explain` 可以列出挂载。",
    ),
    window=(
        "Check that bubblewrap works on the machine that runs the workers.",
        "请检查 bubblewrap 在运行任务的机器上能否正常工作。",
    ),
    model="Ask the user to check that bubblewrap works on this machine.",
)
SANDBOX_COMMAND_EMPTY = Wording(
    "sandbox.sandbox_command_empty",
    "The command is empty. Name a program to run.",
    "命令是空的。请写出要运行的程序。",
)
SANDBOX_NUL_BYTE = Wording(
    "sandbox.sandbox_nul_byte",
    "An argument, path or variable holds a NUL byte. Remove it.",
    "某个参数、路径或变量里有 NUL 字节。请删掉它。",
)
TOO_MANY_BWRAP_OPTIONS = Wording(
    "sandbox.too_many_bwrap_options",
    "bwrap takes about {most} arguments, paths and variables in all. Pass fewer, or put the "
    "command in a script.",
    "bwrap 总共只接受约 {most} 个参数、路径和变量。请减少一些，或把命令写进脚本。",
)
REPLACED_WHILE_STARTING = Wording(
    "sandbox.replaced_while_starting",
    "{path} was replaced while the sandbox was starting. Check what is there now before you try "
    "again.",
    "沙箱启动期间 {path} 被替换了。请先查看那里现在是什么，再重试。",
)
MOUNT_POINT_BLOCKED = Wording(
    "sandbox.mount_point_blocked",
    "The sandbox must mount something at {path}, but a link or a file of another kind is there. "
    "Move it away.",
    "沙箱需要在 {path} 挂载，但那里是链接或别的类型的文件。请把它移走。",
)
MOUNT_POINT_NOT_MADE = Wording(
    "sandbox.mount_point_not_made",
    "Could not make the mount point {path}: {reason}. Make it yourself.",
    "无法创建挂载点 {path}：{reason}。请自行创建。",
)
MEMORY_LIMIT_TOO_SMALL = Wording(
    "sandbox.memory_limit_too_small",
    "A memory limit of {size} is too small to start anything.",
    "内存上限 {size} 太小，什么都启动不了。",
    terminal=(
        "Give --memory at least {least}, as in --memory 2G.",
        "--memory 至少要 {least}，例如 --memory 2G。",
    ),
    window=(
        "Make the memory limit at least {least}, such as 2G.",
        "请把“内存上限”设为至少 {least}，例如 2G。",
    ),
    model="Make the memory limit at least {least}.",
)
OUT_OF_MEMORY = Wording(
    "sandbox.out_of_memory",
    "It ran out of memory at its limit of {size}.",
    "内存用到了上限 {size}。",
    terminal=("Raise --memory.", "请调高 --memory。"),
    window=("Raise the memory limit.", "请调高“内存上限”。"),
    model="Raise the memory limit, or ask the user if the profile sets it.",
)
PROBABLY_OUT_OF_MEMORY = Wording(
    "sandbox.probably_out_of_memory",
    "It probably ran out of memory at its limit of {size}.",
    "内存很可能用到了上限 {size}。",
    terminal=("Raise --memory.", "请调高 --memory。"),
    window=("Raise the memory limit.", "请调高“内存上限”。"),
    model="Raise the memory limit, or ask the user if the profile sets it.",
)
ABORTED_UNDER_MEMORY_LIMIT = Wording(
    "sandbox.aborted_under_memory_limit",
    "It aborted, perhaps for want of memory at its limit of {size}.",
    "程序异常中止，可能是内存用到了上限 {size}。",
    terminal=("Try a higher --memory.", "请试试调高 --memory。"),
    window=("Try a higher memory limit.", "请试试调高“内存上限”。"),
    model="Try a higher memory limit, or ask the user if the profile sets it.",
)
OUT_OF_PROCESSES = Wording(
    "sandbox.out_of_processes",
    "It reached its limit of {count} processes and threads.",
    "进程和线程数达到了上限 {count}。",
    terminal=("Raise max_processes in config.toml.", "请调高 config.toml 里的 max_processes。"),
    window=("Raise max_processes in config.toml.", "请调高 config.toml 里的 max_processes。"),
    model="Ask the user to raise max_processes in config.toml.",
)
PROBABLY_OUT_OF_PROCESSES = Wording(
    "sandbox.probably_out_of_processes",
    "It probably reached its limit of {count} processes and threads.",
    "进程和线程数很可能达到了上限 {count}。",
    terminal=("Raise max_processes in config.toml.", "请调高 config.toml 里的 max_processes。"),
    window=("Raise max_processes in config.toml.", "请调高 config.toml 里的 max_processes。"),
    model="Ask the user to raise max_processes in config.toml.",
)
PRIVATE_FOLDER_FULL = Wording(
    "sandbox.private_folder_full",
    "It filled its private {folder}, which holds {size}.",
    "沙箱自己的 {folder} 已写满，其容量为 {size}。",
    terminal=("Raise max_tmp_bytes in config.toml.", "请调高 config.toml 里的 max_tmp_bytes。"),
    window=("Raise max_tmp_bytes in config.toml.", "请调高 config.toml 里的 max_tmp_bytes。"),
    model="Ask the user to raise max_tmp_bytes in config.toml.",
)
