"""What is said of diffs, and of keeping or taking back a task's changes."""

from . import Phrase

NO_DIFF = Phrase("Task #{id} changed nothing.", "任务 #{id} 没有任何改动。")
NO_DIFF_THERE = Phrase("Task #{id} has no such changes.", "任务 #{id} 没有这样的改动。")
BINARY = Phrase("binary", "二进制")
IGNORED = Phrase("{count} ignored", "另有 {count} 个被忽略的文件")
APPLIED = Phrase("Applied to {repository}:", "已应用到 {repository}：")
BRANCH = Phrase("the branch {branch}", "分支 {branch}")
BRANCH_IN = Phrase("the branch {branch} of {repository}", "{repository} 的分支 {branch}")
MOVES = {
    "made": Phrase("{branch}: new, at {new}", "{branch}：新建于 {new}"),
    "moved": Phrase("{branch}: from {old} to {new}", "{branch}：从 {old} 移到 {new}"),
    "removed": Phrase("{branch}: removed, from {old}", "{branch}：删除，原在 {old}"),
}
BRANCHED = Phrase(
    "The branch {branch} is at {commit}. Your files and index are as they were.",
    "分支 {branch} 已建在 {commit}。你的文件和暂存区没有变动。",
)
HINTS = {
    "clone": Phrase(
        "The changes are in its clone. `agent-box apply {id}` brings them over.",
        "改动都在它的独立克隆里，可用 `agent-box apply {id}` 应用过来。",
    ),
    "copy": Phrase(
        "The changes are in your folder. `agent-box undo {id}` takes them back.",
        "改动已在你的目录里，可用 `agent-box undo {id}` 撤销。",
    ),
}
OFFERS = {
    "diff": Phrase("See the changes", "查看改动"),
    "apply": Phrase("Apply them", "应用改动"),
    "undo": Phrase("Take them back", "撤销改动"),
}
UNDO_VERBS = {
    "added": Phrase("restore", "恢复"),
    "changed": Phrase("revert", "还原"),
    "deleted": Phrase("remove", "删除"),
}
WILL_UNDO = Phrase("To undo task #{id} in {folder}:", "撤销任务 #{id}，将在 {folder} 中：")
WILL_UNDO_LAST = Phrase(
    "To undo the latest worker of task #{id} in {folder}:",
    "撤销任务 #{id} 最近的一次执行，将在 {folder} 中：",
)
UNDO_ASK = Phrase("Go ahead? [y/N]", "继续吗？[y/N]")
UNDO_DECLINED = Phrase(
    "Nothing was undone. --yes undoes without asking.", "没有撤销任何内容。加 --yes 可直接撤销。"
)
UNDONE = Phrase(
    "Undone. `agent-box apply {id}` brings the changes back.",
    "已撤销。`agent-box apply {id}` 可重新应用这些改动。",
)
NOTHING_TO_UNDO = Phrase(
    "None of the changes of task #{id} are in {folder}.", "{folder} 中没有任务 #{id} 的改动。"
)
NOTHING_LAST_TO_UNDO = Phrase(
    "None of the changes of the latest worker of task #{id} are in {folder}.",
    "{folder} 中没有任务 #{id} 最近一次执行的改动。",
)
UNAPPLIED = {
    "done": Phrase(
        "It holds work that you have not applied, which `prune` will spare. "
        "`agent-box diff {id}` shows it.",
        "它还有未应用的成果，`prune` 会保留它。`agent-box diff {id}` 可查看。",
    ),
    "dropped": Phrase(
        "It holds work that you have not applied, which `prune` will remove. "
        "Until then, `agent-box apply {id}` keeps it.",
        "它还有未应用的成果，`prune` 会删除它。在那之前可用 `agent-box apply {id}` 保留。",
    ),
}
PRUNED = Phrase("pruned", "已清理")
