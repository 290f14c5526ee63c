"""Messages about a program that cannot be found."""

from . import Wording

NO_PROGRAM_AT_PATH = Wording(
    "programs.no_program_at_path",
    "No such program: {name}. Looked at {path}. {advice}",
    "找不到程序 {name}。已查找 {path}。{advice}",
)
NO_PROGRAM_ON_PATH = Wording(
    "programs.no_program_on_path",
    "No such program: {name}. Looked in {folders}. {advice}",
    "找不到程序 {name}。已查找 {folders}。{advice}",
)
PROGRAM_IS_FOR_WINDOWS = Wording(
    "programs.program_is_for_windows",
    "{path} is a Windows program: install the Linux one.",
    "{path} 是 Windows 程序：请安装 Linux 版。",
)
PROGRAM_BELONGS_TO_WINDOWS = Wording(
    "programs.program_belongs_to_windows",
    "{path} belongs to Windows: install the Linux one.",
    "{path} 属于 Windows：请安装 Linux 版。",
)
PROGRAM_NOT_EXECUTABLE = Wording(
    "programs.program_not_executable",
    "{path} is not executable: chmod +x it.",
    "{path} 没有执行权限：请对它运行 chmod +x。",
)
PUT_PROGRAM_ON_PATH = Wording(
    "programs.put_program_on_path",
    "Install it, or put its folder on PATH.",
    "请安装它，或把它的文件夹加入 PATH。",
)
PROGRAM_INSTALL_COMMAND = Wording(
    "programs.program_install_command", "To install it: {command}", "安装命令：{command}"
)
