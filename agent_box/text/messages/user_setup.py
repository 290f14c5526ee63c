"""Warnings about the user's settings that a sandbox lacks, and about git files that changed."""

from . import Wording

GIT_SETTINGS_UNREADABLE = Wording(
    "user_setup.git_settings_unreadable",
    "Git runs without your settings, because it could not read them: {cause}",
    "git 无法读取你的设置，所以运行时不带这些设置：{cause}",
)
GIT_SETTINGS_TIMED_OUT = Wording(
    "user_setup.git_settings_timed_out",
    "git gave no answer in {seconds} s",
    "git 在 {seconds} 秒内没有回应",
)
TOOL_SETTINGS_UNPARSED = Wording(
    "user_setup.tool_settings_unparsed",
    "{path} could not be parsed, so the sandbox is without it. Check its syntax.",
    "无法解析 {path}，所以沙箱里没有这个文件。请检查它的语法。",
)
TOOL_SETTINGS_PAST_LIMITS = Wording(
    "user_setup.tool_settings_past_limits",
    "The sandbox is without {path}. {cause}",
    "沙箱里没有 {path}。{cause}",
)
GIT_FILE_CHANGED = Wording(
    "user_setup.git_file_changed",
    "{path} was created or changed during the run. It can make git run programs: look at it "
    "before you use git there.",
    "{path} 在运行期间被创建或修改。它可能让 git 运行程序：在那里使用 git 之前请先查看。",
)
MORE_GIT_FILES_CHANGED = Wording(
    "user_setup.more_git_files_changed",
    "{count} more git files were created or changed.",
    "另有 {count} 个 git 文件被创建或修改。",
)
GIT_FILE_SEARCH_TIMED_OUT = Wording(
    "user_setup.git_file_search_timed_out",
    "The search for new git metadata gave up after {seconds} s.",
    "查找新的 git 元数据超过了 {seconds} 秒，已放弃。",
)
GIT_FILE_SEARCH_FAILED = Wording(
    "user_setup.git_file_search_failed",
    "Could not search {path} for git metadata: {reason}.",
    "无法在 {path} 里查找 git 元数据：{reason}。",
)
