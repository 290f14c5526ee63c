"""What the window's page of disk space says."""

from . import Phrase

AGES = {
    "30": Phrase("Over 30 days old", "30 天以前"),
    "7": Phrase("Over 7 days old", "7 天以前"),
    "0": Phrase("Any age", "不限时间"),
}
COLUMNS = (Phrase("Size", "大小"), Phrase("What", "内容"), Phrase("What happens", "如何处理"))
MEASURING = Phrase("Measuring…", "正在统计…")
TOTAL = Phrase("{size} in all, of which {freed} can be freed", "共 {size}，其中 {freed} 可以释放")
GOES = Phrase("can be removed", "可以删除")
GOES_WITH_WORK = Phrase("can be removed, with its unapplied work", "可以删除，未应用的成果一并删除")
STAYS = Phrase("kept: {why}", "保留：{why}")
DAYS = Phrase("{count} days", "{count} 天")
ABOUT = Phrase(
    "Open tasks stay, and so does unapplied work unless you dropped its task. Select a task to see "
    "what it holds.",
    "未了结的任务会保留；未应用的成果也会保留，除非你已放下该任务。选中任务可查看它还留有什么。",
)
FREE = Phrase("Free {size}…", "释放 {size}…")
FREE_TITLE = Phrase("Free {size}?", "释放 {size}？")
FREE_WARNING = Phrase(
    "Tasks to remove: {count}. Their history stays, but they can no longer be read, applied or "
    "undone.",
    "将删除 {count} 个任务。记录会保留，但之后无法再查看、应用或撤销它们。",
)
LOSES = Phrase("#{id} holds work that would be lost. {reason}", "#{id} 的成果将会丢失。{reason}")
