"""Refusals on the way from a profile to a sandbox, and of opening an agent in a terminal."""

from . import Wording

VARIABLE_HOLDS_NUL = Wording(
    "launch.variable_holds_nul",
    "The value of {name} holds a NUL byte. Remove it.",
    "{name} 的值里有 NUL 字节。请去掉。",
)
UMASK_MALFORMED = Wording(
    "launch.umask_malformed",
    "{name} is {value}. Give it in octal, as in 022.",
    "{name} 的值是 {value}。请用八进制，例如 022。",
)
LAUNCH_TYPE_DIFFERS = Wording(
    "launch.launch_type_differs",
    "Profile {name} is for {actual}, not {wanted}.",
    "配置 {name} 用于 {actual}，不是 {wanted}。",
    terminal=("To use it: agent-box launch {quoted}", "如要使用它：agent-box launch {quoted}"),
    window=("Choose another profile.", "请另选一个配置。"),
    model="Use another profile.",
)
ID_FILE_FOLDER_MISSING = Wording(
    "launch.id_file_folder_missing",
    "There is no folder {folder}.",
    "没有文件夹 {folder}。",
    terminal=("Give --id-file another path.", "请给 --id-file 换一个路径。"),
    window=("Choose another path for the session's id.", "请为会话编号另选一个路径。"),
    model="Choose another path for the session's id.",
)
ID_FILE_NOT_WRITTEN = Wording(
    "launch.id_file_not_written",
    "Could not write {path}: {reason}.",
    "无法写入 {path}：{reason}。",
    terminal=("Give --id-file another path.", "请给 --id-file 换一个路径。"),
    window=("Choose another path for the session's id.", "请为会话编号另选一个路径。"),
    model="Choose another path for the session's id.",
)
OPEN_NEEDS_VARIABLE = Wording(
    "launch.open_needs_variable",
    "This task was started with {name}, whose value is never stored.",
    "这个任务启动时带有 {name}，而它的值从不保存。",
    terminal=(
        "Set it again, or pass --env {name}=VALUE.",
        "请重新设置它，或加上 --env {name}=VALUE。",
    ),
    window=(
        "Open the task from a terminal in which it is set.",
        "请在设置了该变量的终端里打开这个任务。",
    ),
    model="Ask the user to open the task from a terminal in which it is set.",
)
