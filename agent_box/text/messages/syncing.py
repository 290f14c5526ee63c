"""Merging the user's newer commits into a task's clone."""

from . import Wording

_WITHOUT_SYNC = ("Leave --sync out.", "请去掉 --sync。")
_WITHOUT_SYNC_IN_WINDOW = ("Turn “First merge my changes” off.", "请关闭“先合并我的改动”。")
_WITHOUT_SYNC_FOR_MODEL = "Leave `sync` out."

SYNC_REPOSITORY_IS_GONE = Wording(
    "syncing.repository_is_gone",
    "The repository {folder} is gone.",
    "仓库 {folder} 已经不在了。",
    terminal=_WITHOUT_SYNC,
    window=_WITHOUT_SYNC_IN_WINDOW,
    model=_WITHOUT_SYNC_FOR_MODEL,
)
SYNC_LACKS_FIRST_COMMIT = Wording(
    "syncing.lacks_first_commit",
    "An earlier version of agent-box made the clone of task #{task}, and did not record "
    "its commit.",
    "任务 #{task} 的克隆是旧版 agent-box 创建的，没有记录它从哪次提交开始。",
    terminal=_WITHOUT_SYNC,
    window=_WITHOUT_SYNC_IN_WINDOW,
    model=_WITHOUT_SYNC_FOR_MODEL,
)
SYNC_MEETS_UNFINISHED_MERGE = Wording(
    "syncing.meets_unfinished_merge",
    "The worker left a merge or a rebase unfinished in its clone. Have it finish or abort that "
    "first.",
    "任务的克隆里还有未完成的合并或变基。请先让它完成或放弃。",
    terminal=_WITHOUT_SYNC,
    window=_WITHOUT_SYNC_IN_WINDOW,
    model=_WITHOUT_SYNC_FOR_MODEL,
)
SYNC_FOLLOWS_FIRST_BRANCH = Wording(
    "syncing.follows_first_branch",
    "The newer commits come from {branch}, where the task began, and not from your checkout.",
    "合并的新提交来自任务开始时的分支 {branch}，而不是你当前检出的分支。",
)
SYNC_FOUND_NOTHING = Wording(
    "syncing.found_nothing",
    "There is no newer commit in {folder}. Your uncommitted changes are merged only where the "
    "task conflicts with them.",
    "{folder} 里没有更新的提交。未提交的改动只有与任务冲突的才会合并。",
)
SYNC_NEW_SUBMODULE = Wording(
    "syncing.new_submodule",
    "The submodule {path} is new, and is empty in the clone.",
    "子模块 {path} 是新加的，在克隆里是空的。",
)
SYNC_SKIPS_SUBMODULE = Wording(
    "syncing.skips_submodule",
    "The submodule {path} was not synced. {reason}",
    "子模块 {path} 没有同步。{reason}",
)
