"""Messages about tasks that an earlier agent-box stored."""

from . import Wording

NOT_CONVERTED = Wording(
    "converting.not_converted",
    "An earlier agent-box stored task #{task}, and it could not be converted. {reason} "
    "Its files are kept, in {folder}, and the supervisor tries again at each start.",
    "任务 #{task} 由较早版本的 agent-box 保存，未能转换。{reason}"
    "它的文件仍保留在 {folder}，监管进程每次启动时都会重试。",
)
FURTHER_NOT_CONVERTED = Wording(
    "converting.further_not_converted",
    "These tasks could not be converted either: {tasks}.",
    "这些任务也未能转换：{tasks}。",
)
RECORD_UNREADABLE = Wording(
    "converting.record_unreadable",
    "{path} cannot be read ({cause}).",
    "无法读取 {path}（{cause}）。",
)
FIRST_SNAPSHOT_MISSING = Wording(
    "converting.first_snapshot_missing",
    "The snapshot that its changes are compared with is missing.",
    "用来比较其改动的快照不见了。",
)
END_WAS_NOT_SEEN = Wording(
    "converting.end_was_not_seen",
    "An earlier agent-box did not see the end of task #{task}. Whatever has changed in {folder} "
    "since then counts as that task's work, so read its diff before you undo it.",
    "较早版本的 agent-box 没有看到任务 #{task} 结束。此后 {folder} 里的所有改动都算作该任务的工作，"
    "撤销之前请先查看它的差异。",
)
