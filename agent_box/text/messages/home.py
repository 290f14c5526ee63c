"""Messages about the folder in which agent-box keeps its state."""

from . import Wording

NOT_WRITABLE = Wording(
    "home.not_writable",
    "Could not write {path}: {reason}.",
    "无法写入 {path}：{reason}。",
    terminal=(
        "Make it writable or free some disk space (`agent-box prune` removes old logs), or set "
        "AGENT_BOX_HOME to another folder.",
        "请让它可写或腾出磁盘空间（`agent-box prune` 会清理旧日志），"
        "或把 AGENT_BOX_HOME 设为别的文件夹。",
    ),
    window=("Make it writable, or free some disk space.", "请让它可写，或腾出一些磁盘空间。"),
    model="Ask the user to make it writable, or to free some disk space.",
)
