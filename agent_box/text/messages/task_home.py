"""A task's own home, and its copy of the agent's folders."""

from . import Wording

FILES_LEFT_IN_HOME = Wording(
    "task_home.files_left_in_home",
    "It left files in its own home, which is not yours: {files}.",
    "它在自己的主目录（不是你的主目录）里留下了文件：{files}。",
    terminal=(
        "`agent-box files {id} {quoted}` prints one.",
        "`agent-box files {id} {quoted}` 可以输出其中的文件。",
    ),
    window=(
        "They are kept in {folder}.",
        "它们保存在 {folder}。",
    ),
    model="Read one by that path, as you would a file of its project.",
)
HOME_HOLDS_FILES = Wording(
    "task_home.home_holds_files",
    "Its own home holds the only version of {files}.",
    "{files} 只存在于它自己的主目录里。",
)
CONVERSATION_NOT_BROUGHT = Wording(
    "task_home.conversation_not_brought",
    "The task's conversation could not be read from {path}: {reason}.",
    "无法从 {path} 读取这个任务的对话：{reason}。",
)
