"""Messages about the database, and about what could not be recorded in it."""

from . import Wording

DATABASE_DAMAGED = Wording(
    "storage.damaged",
    "{path} is damaged ({cause}). "
    "The next supervisor that starts sets the file aside and begins a new one.",
    "{path} 已损坏（{cause}）。下一个启动的监管进程会把它移到一旁，并新建一个。",
    terminal=(
        "Run `agent-box shutdown`, then `agent-box status`.",
        "请运行 `agent-box shutdown`，再运行 `agent-box status`。",
    ),
    window=("Restart the supervisor from a terminal.", "请在终端里重启监管进程。"),
    model="Ask the user to restart the supervisor.",
)
DATABASE_LOCKED = Wording(
    "storage.locked",
    "Another program has held the write lock of {path} for {seconds} s. "
    "Close that program, or end its transaction, then try again.",
    "另一个程序已占用 {path} 的写锁 {seconds} 秒。请关闭那个程序或结束它的事务，然后重试。",
)
DATABASE_TOO_NEW = Wording(
    "storage.too_new",
    "{path} has format {found}, from a newer agent-box; version {version} reads up to {known}. "
    "The file was left untouched. Upgrade agent-box.",
    "{path} 的格式是 {found}，来自更新的 agent-box；版本 {version} 最高只能读取格式 {known}。"
    "文件未被改动。请升级 agent-box。",
)
DATABASE_SET_ASIDE = Wording(
    "storage.set_aside",
    "{path} was damaged. It is kept as {kept}, where sqlite3's .recover command may rescue its "
    "rows. The lists of sessions and tasks start afresh.",
    "{path} 已损坏，现保留为 {kept}，可以试着用 sqlite3 的 .recover 命令抢救其中的记录。"
    "会话和任务列表将从头开始。",
)
DATABASE_LOST = Wording(
    "storage.lost",
    "{path} was empty or missing, so the history of earlier workers is lost. Their logs and "
    "folders are still in {workers}, and their numbers are not used again.",
    "{path} 为空或不存在，以前的工作进程记录已丢失。它们的日志和文件夹仍在 {workers}，"
    "编号不会再次使用。",
    terminal=(
        "To restore a backup, run `agent-box shutdown` and copy the backup over that file.",
        "要恢复备份，请运行 `agent-box shutdown`，再用备份覆盖该文件。",
    ),
    window=(
        "To restore a backup, stop the supervisor from a terminal and copy the backup over that "
        "file.",
        "要恢复备份，请在终端里停止监管进程，再用备份覆盖该文件。",
    ),
    model="Tell the user, who may have a backup of that file.",
)
EARLIER_SESSIONS_UNREADABLE = Wording(
    "storage.earlier_unreadable",
    "The earlier launcher's sessions are missing here: {path} could not be read ({cause}). "
    "Restore that file, or move it away.",
    "这里缺少旧版启动器的会话：无法读取 {path}（{cause}）。请恢复该文件，或把它移走。",
)
SESSION_RECORDS_OWN_EXIT = Wording(
    "storage.records_own_exit",
    "Session #{id} is still running, and records its own exit.",
    "会话 #{id} 仍在运行，它会自己记录退出状态。",
    terminal=("To stop it: agent-box cancel {id}", "要停止它：agent-box cancel {id}"),
    window=("Stop it first, or wait for it to end.", "请先停止它，或等它结束。"),
    model="Wait for it to end, or ask the user to stop it.",
)
ENDING_NOT_RECORDED = Wording(
    "storage.ending_not_recorded",
    "The worker's ending could not be recorded. {cause}",
    "无法记录该工作进程的结束状态。{cause}",
)
FINDINGS_NOT_RECORDED = Wording(
    "storage.findings_not_recorded",
    "The worker's changed files and warnings could not be recorded. {cause}",
    "无法记录该工作进程改动的文件和警告。{cause}",
)
CUT_WRITE_WAITS = Wording(
    "storage.cut_write_waits",
    "An apply or undo was cut short, and its drive does not answer. "
    "The next supervisor that starts will try again to finish it or take it back.",
    "有一次应用或撤销被打断，而它所在的磁盘没有响应。下一个启动的监管进程会再次尝试完成或回滚。",
)
