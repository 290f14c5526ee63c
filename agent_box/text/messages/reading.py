"""Reading one file of a worker's folder."""

from . import Wording

WORKER_HAS_NO_FOLDER = Wording(
    "reading.worker_has_no_folder", "Worker #{id} has no folder.", "#{id} 没有文件夹。"
)
FILE_IS_OUTSIDE = Wording(
    "reading.file_is_outside",
    "{path} is not inside the worker's folder, {folder}.",
    "{path} 不在任务的文件夹 {folder} 里。",
)
FILE_IS_OUR_STATE = Wording(
    "reading.file_is_our_state",
    "{path} is agent-box's own state, which no worker can see.",
    "{path} 是 agent-box 自己的数据，任何任务都看不到它。",
)
NO_SUCH_FILE = Wording(
    "reading.no_such_file", "There is no file {path} in {folder}.", "{folder} 里没有文件 {path}。"
)
NOT_A_REGULAR_FILE = Wording(
    "reading.not_a_regular_file", "{path} is not a regular file.", "{path} 不是普通文件。"
)
FILE_UNREADABLE = Wording(
    "reading.file_unreadable", "Could not read {path}: {reason}.", "无法读取 {path}：{reason}。"
)
IS_A_LINK = Wording(
    "reading.is_a_link",
    "{name} is a symbolic link, which is never followed",
    "{name} 是符号链接，agent-box 不会跟随它",
)
FILE_HOLDS_SECRETS = Wording(
    "reading.file_holds_secrets",
    "{path} holds secrets that the task never got, and the task has no version of its own.",
    "{path} 含有任务从未拿到的密钥，任务也没有自己的版本。",
)
