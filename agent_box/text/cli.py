"""What the command line says while it lists and follows workers."""

from . import Phrase

HEADERS = {
    "id": Phrase("ID", "编号"),
    "state": Phrase("STATE", "状态"),
    "agent": Phrase("AGENT", "执行者"),
    "time": Phrase("TIME", "用时"),
    "task": Phrase("TASK", "任务"),
    "result": Phrase("RESULT", "结果"),
    "next": Phrase("NEXT", "下一步"),
    "size": Phrase("SIZE", "大小"),
    "path": Phrase("PATH", "路径"),
}
NOTHING_RUNNING = Phrase("Nothing is running.", "没有正在运行的任务。")
STEP = Phrase("step {step}", "第 {step} 步")
TOKENS = Phrase("tokens {read} in, {wrote} out", "token 输入 {read}，输出 {wrote}")
TOKENS_UNKNOWN = Phrase("tokens unknown", "token 用量未知")
LINK_LOST = Phrase(
    "Lost the link to the supervisor ({cause}). Reconnecting…",
    "与监管进程的连接断了（{cause}），正在重连…",
)
LINK_BACK = Phrase("Reconnected.", "已重新连上。")

STARTED = Phrase("#{id} {who} started in {cwd}", "#{id} {who} 已在 {cwd} 开始")
WARNING = Phrase("Warning: {text}", "注意：{text}")
EXIT_CODE = Phrase("exit code {code}", "退出码 {code}")
MORE = Phrase("and {count} more", "还有 {count} 项")
FOLLOW_UP_RUNNING = Phrase(
    "Its follow-up #{id} is running. `agent-box cancel {id}` stops it.",
    "它的后续 #{id} 正在运行，可用 `agent-box cancel {id}` 停止。",
)
DETACHED = Phrase(
    "Detached from #{id}, which was not stopped. `agent-box logs {id} -f` follows it; "
    "`agent-box cancel {id}` stops it.",
    "已不再跟随 #{id}，但没有停止它。`agent-box logs {id} -f` 继续查看，"
    "`agent-box cancel {id}` 停止。",
)
HOLD_RELEASED = Phrase(
    "The changes that the task held are now in your folder.",
    "任务先前保留的改动现已应用到你的目录。",
)
STOPPING = Phrase("Stopping…", "正在停止…")
NOT_RUNNING = Phrase("Worker #{id} is not running.", "#{id} 没有在运行。")
NOT_RECORDED = Phrase(
    "No process is left. That is not yet recorded, because the database is locked or cannot be "
    "written; the supervisor keeps trying.",
    "已没有残留进程。数据库被锁定或无法写入，所以尚未记录；监管进程会继续尝试。",
)
MISSED = Phrase("Some of #{id}'s output is missing above.", "上面缺少 #{id} 的部分输出。")
ABRIDGED = Phrase(
    "This is shortened. `agent-box logs {id}` and `agent-box files {id}` have the rest.",
    "以上内容有删节，其余见 `agent-box logs {id}` 和 `agent-box files {id}`。",
)

CHANGES = {
    "added": Phrase("added", "新增"),
    "changed": Phrase("changed", "修改"),
    "deleted": Phrase("deleted", "删除"),
}
FILES_CHANGED = Phrase("Files: {files}", "文件：{files}")
NO_FILES = Phrase("no changes", "没有改动")
FILES_PENDING = Phrase(
    "#{id} is still running; its files are listed once it ends.",
    "#{id} 还在运行，结束后才能列出文件。",
)
FILES_UNKNOWN = Phrase(
    "Which files #{id} changed is unknown: its directory was not scanned in full.",
    "不知道 #{id} 改了哪些文件：它的目录没有完整扫描。",
)
FILES_OF_LAUNCH = Phrase(
    "#{id} is an interactive launch, whose changes are not tracked.",
    "#{id} 是交互式会话，不记录它改了哪些文件。",
)
READING = Phrase(
    "Reading the prompt. End it with Ctrl-D (on Windows, Ctrl-Z and Enter).",
    "请输入任务内容，以 Ctrl-D 结束（Windows 上是 Ctrl-Z 加回车）。",
)

LABELS = {
    "command": Phrase("Runs", "运行"),
    "check": Phrase("Check", "检查"),
    "changes": Phrase("Changes", "改动"),
    "held": Phrase("Held", "未应用"),
    "task": Phrase("Task", "任务"),
    "cwd": Phrase("Directory", "目录"),
    "copy": Phrase("Copy", "私有副本"),
    "clone": Phrase("Clone", "独立克隆"),
    "read": Phrase("Reads", "可读"),
    "write": Phrase("Writes", "可写"),
    "private": Phrase("Private", "私有"),
    "views": Phrase("Private views", "私有视图"),
    "copies": Phrase("Settings", "设置副本"),
    "left_out": Phrase("Left out", "未带入"),
    "net": Phrase("Network", "网络"),
    "gateway": Phrase("Gateway to", "网关转发至"),
    "env": Phrase("Variables", "环境变量"),
    "limits": Phrase("Limits", "限制"),
    "quota": Phrase("Quota", "用量"),
    "latest": Phrase("Latest", "最新"),
    "plan": Phrase("Plan", "计划"),
    "error": Phrase("Error", "错误"),
    "warnings": Phrase("Warnings", "注意"),
    "files": Phrase("Files", "文件"),
    "report": Phrase("Report", "报告"),
    "history": Phrase("History", "经过"),
    "next": Phrase("Next", "下一步"),
}
COPY_AT = Phrase("a private copy of {path}", "{path} 的私有副本")
COPY_IS_APPLIED = Phrase(
    "of your folder as it is now; its changes are applied when the worker ends well",
    "取自你的目录现在的样子；顺利结束后才会应用改动",
)
COPY_WITH_SECRETS = Phrase("with your real .env values and key files", "含真实的 .env 值和密钥文件")
COPY_WITHOUT_SECRETS = Phrase("without the secrets of untracked files", "不含未跟踪文件里的密钥")
CLONE_AT = Phrase("of commit {commit}", "来自提交 {commit}")
CLONE_WITH_CHANGES = Phrase(
    "of commit {commit}, with your uncommitted changes", "来自提交 {commit}，含你未提交的改动"
)
CLONE_INCLUDES = Phrase("with a copy of {path}", "含 {path} 的副本")
COPY_OF_PROFILE = Phrase("{path} (a copy of {folder})", "{path}（{folder} 的副本）")
STAND_IN = Phrase("{path} (really {folder})", "{path}（实为 {folder}）")
NETS = {
    "host": Phrase("all that this machine can reach", "本机能访问的都能访问"),
    "none": Phrase("none", "无"),
    "allow": Phrase("only {hosts}", "仅限 {hosts}"),
    "standard": Phrase(
        "standard: package registries and GitHub, for reading only",
        "标准：软件包仓库和 GitHub，只读",
    ),
    "public": Phrase("every public address, and no local one", "所有公网地址，不含本机和内网"),
}
ALSO_REACHES = Phrase("and {hosts}", "以及 {hosts}")
LIMITS = {
    "time": Phrase("time {limit}", "时间 {limit}"),
    "memory": Phrase("memory {limit}", "内存 {limit}"),
    "processes": Phrase("processes {limit}", "进程数 {limit}"),
    "tmp": Phrase("/dev/shm {limit}", "/dev/shm {limit}"),
}
UNLIMITED = Phrase("unlimited", "不限")
TASK_OPEN = Phrase("open", "未关闭")
TASK_CLOSED = Phrase("closed: {outcome}", "已关闭：{outcome}")
UNREAD = Phrase("unread", "未读")
NO_TASKS = Phrase("No tasks are open.", "没有未关闭的任务。")
INBOX_EMPTY = Phrase("Nothing is waiting to be read.", "没有未读的结果。")
INBOX_HINT = Phrase(
    "`agent-box wait {id}` prints a result and marks it read.",
    "`agent-box wait {id}` 显示结果并标为已读。",
)
TEXT = Phrase("TEXT", "要求")

CHOOSE = Phrase("Choose 1, 2 or 3 [3]:", "请选择 1、2 或 3 [3]：")
UNANSWERED = Phrase(
    "Nothing was changed. Add --stop to stop it and close, or --leave-running to close only.",
    "没有做任何改动。加 --stop 停止并关闭，或加 --leave-running 只关闭。",
)
LEFT_OPEN = Phrase("Task #{id} stays open.", "任务 #{id} 仍未关闭。")
CLOSED = Phrase("Task #{id} is closed: {outcome}.", "任务 #{id} 已关闭：{outcome}。")
LEFT_RUNNING = Phrase(
    "#{id} is still running. `agent-box cancel {id}` stops it.",
    "#{id} 还在运行，可用 `agent-box cancel {id}` 停止。",
)
NONE_SEEN = Phrase("No open task has a report that was read.", "没有报告已读而未关闭的任务。")
NO_SUPERVISOR = Phrase("No supervisor is running.", "监管进程没有在运行。")
SHUT_DOWN = Phrase("The supervisor has stopped.", "监管进程已停止。")
