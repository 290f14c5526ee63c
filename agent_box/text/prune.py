"""What `prune` says of the disk space that agent-box holds."""

from . import Phrase

TO_REMOVE = Phrase("To remove:", "将删除：")
KEPT = Phrase("Kept, {size} in all:", "保留，共 {size}：")
WHAT = Phrase("WHAT", "内容")
WHY = Phrase("WHY", "原因")
SHARED = {
    "copies": Phrase("Warm copy of {folder}", "{folder} 的备用副本"),
    "pools": Phrase("Git history of {folder}", "{folder} 的 Git 历史"),
    "stores": Phrase("Snapshots of {folder}", "{folder} 的快照"),
    "trash": Phrase("Left by a removal that was cut short", "中断的删除操作留下的文件"),
}
KEPT_FOR = {
    "running": Phrase("still running", "仍在运行"),
    "open": Phrase("not closed", "尚未关闭"),
    "recent": Phrase("ended under {age} ago", "结束还不到 {age}"),
    "unapplied": Phrase("unapplied work", "有未应用的成果"),
    "not_chosen": Phrase("left for the next round", "留待下一轮"),
}
NEEDED = Phrase("needed by kept tasks", "保留的任务还要用")
SMALLER = Phrase("{count} smaller tasks", "{count} 个更小的任务")
LOSES = Phrase(
    "#{id} holds work that would be lost. {reason} `agent-box diff {id}` shows its changes.",
    "#{id} 的成果将会丢失。{reason}`agent-box diff {id}` 可查看它的改动。",
)
SPARES = Phrase(
    "#{id} is spared. {reason} `agent-box apply {id} [PATH]` takes its work, and --unapplied "
    "removes it too.",
    "已保留 #{id}。{reason}`agent-box apply {id} [PATH]` 可取回成果，加 --unapplied 则一并删除。",
)
NOTHING = Phrase("Nothing to remove.", "没有可清理的内容。")
ASK = Phrase("Remove these, freeing {size}? [y/N]", "删除以上内容，释放 {size}？[y/N]")
DECLINED = Phrase(
    "Nothing was removed. --yes removes without asking.", "没有删除任何内容。加 --yes 可直接删除。"
)
WOULD_FREE = Phrase("This would free {size}.", "这将释放 {size}。")
FREED = Phrase("Freed {size}.", "已释放 {size}。")
