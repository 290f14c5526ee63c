"""What the window says on a task's page and in the form for a new task."""

from . import Phrase

# What can be done with a task. `tasks.OFFERS` has those that every front end shares.
ACTIONS = {
    "send_failure": Phrase("Send the failure back", "把失败结果发回去"),
    "check": Phrase("Check again", "重新检查"),
    "first_check": Phrase("Run a check…", "运行检查…"),
    "resolve": Phrase("Resolve the conflicts", "解决冲突"),
    "apply": Phrase("Apply all", "全部应用"),
    "land": Phrase("Land…", "合入…"),
    "pull_request": Phrase("Open the pull request", "打开拉取请求"),
    "preview": Phrase("Preview", "预览"),
    "shell": Phrase("Open a shell", "打开 shell"),
    "open": Phrase("Take over", "亲手接管"),
    "hosts": Phrase("Project's hosts…", "项目的主机…"),
    "leave": Phrase("Back to all tasks", "返回全部任务"),
    "reopen": Phrase("Reopen", "重新打开"),
}
MORE = Phrase("More", "更多")
MEND_THE_FAILURE = Phrase(
    "The check failed. Fix what it reports.", "检查未通过。请修复它报告的问题。"
)
SHORTCUTS = {
    "step": Phrase("Its next step", "执行下一步"),
    "menu": Phrase("Its other actions", "其他操作"),
    "land": Phrase("Land it", "合入"),
}

# Where a task stands
FAILED = Phrase("The check failed: {command}", "检查未通过：{command}")
ALTERED = Phrase(
    "The check passes only with the task's changes to {files}. Read those first.",
    "只有带上任务对 {files} 的改动，检查才能通过。保留成果之前，请先查看这些改动。",
)
AS_THEY_WERE = Phrase("With those files as they were:", "这些文件保持原样时：")
AND_MORE = Phrase("{names} and {count} more", "{names} 等另外 {count} 个文件")

# Closing
HOLDS_FILES = Phrase(
    "This task's files are nowhere else. Once it is closed, freeing disk space removes them.",
    "这个任务的文件别处都没有。关闭之后，释放磁盘空间时会删除它们。",
)
HOLDS_WORK = {
    "done": Phrase(
        "This task holds work that you have not applied. You can still apply it after closing.",
        "这个任务里还有未应用的成果。关闭之后仍然可以应用。",
    ),
    "dropped": Phrase(
        "This task holds work that you have not applied. Once it is dropped, freeing disk space "
        "removes that work.",
        "这个任务里还有未应用的成果。放下之后，释放磁盘空间时会删除这些成果。",
    ),
}
CLOSE_ANYWAY = {
    "done": Phrase("Close it anyway", "仍然关闭"),
    "dropped": Phrase("Drop it anyway", "仍然放下"),
}

# Prompts
ATTACH = Phrase("Attach…", "附上文件…")
ATTACH_HINT = Phrase(
    "Or paste or drop an image or a file into the text", "也可以把图片或文件粘贴、拖放到输入框里"
)
DETACH = Phrase("Remove {name}", "移除 {name}")
ATTACHED = Phrase("Attached: {names}", "附件：{names}")
WITH_COMMENTS = Phrase("Comments that go with it: {count}", "将一并发送 {count} 条批注")
FEWER_OPTIONS = Phrase("Fewer options", "收起选项")
USE_CHECK = Phrase("Check with {command}", "用 {command} 检查")
SKIP_CHECK = Phrase("Skip the check", "跳过检查")

# A check that the user types
CHECK_TITLE = Phrase("Check this task", "检查这个任务")
CHECK_ABOUT = Phrase(
    "The command runs in the sandbox, on the task's files as they are now. To have every task "
    "checked, set check in the project's .agent-box.toml.",
    "命令在沙箱里针对任务现有的文件运行。"
    "要让每个任务都经过检查，请在项目的 .agent-box.toml 里设置 check。",
)
COMMAND = Phrase("Command", "命令")
RUN = Phrase("Run", "运行")
NEED_COMMAND = Phrase("Write a command.", "请填写命令。")

# Landing
LAND_TITLE = Phrase("Land #{id}", "合入任务 #{id}")
LAND = Phrase("Land", "合入")
MESSAGE = Phrase("Commit message", "提交说明")
NEED_MESSAGE = Phrase("Write a commit message.", "请填写提交说明。")
BRANCH = Phrase("Onto the branch", "目标分支")
THEN = Phrase("How far", "做到哪一步")
REACH = {
    "commit": Phrase("Commit only", "只提交"),
    "push": Phrase("Commit, and push to {remote}", "提交并推送到 {remote}"),
    "pr": Phrase("Open a pull request", "创建拉取请求"),
}
LANDS_CHECKED = Phrase(
    "The task is merged with the branch, and committed only if the result passes: {command}",
    "任务先与该分支合并，只有在合并结果上通过这项检查才会提交：{command}",
)
LANDS_UNCHECKED = Phrase(
    "The task has no check, so it is merged with the branch and committed.",
    "任务没有检查，与该分支合并后会直接提交。",
)

# Rewinding
REWIND_HERE = Phrase("Rewind to here", "回退到这里")
UNREWIND = Phrase("Take the rewind back", "取消回退")
REWIND = Phrase("Rewind", "回退")
REWIND_TITLE = Phrase("Rewind to how #{id} left the task?", "回退到 #{id} 结束时的状态？")
UNREWIND_TITLE = Phrase("Take the latest rewind back?", "取消最近一次回退？")
REWIND_ABOUT = Phrase(
    "The files and the verdict go back, and the agent is told so in its next follow-up. Nothing is "
    "discarded.",
    "文件和检查结论都会回退，智能体下次接着办时会得知此事。不会丢弃任何内容。",
)
IN_TASK = Phrase("In the task:", "任务里：")
IN_FOLDER = Phrase("In {folder}:", "{folder} 里：")
REWINDS_NOTHING = Phrase("No file would change.", "不会有文件改动。")
REWOUND = Phrase("The task's files are as #{id} left them.", "任务的文件已是 #{id} 结束时的样子。")

# Searching
ALSO_MATCH = {
    "open": Phrase("Open tasks that match: {count}", "未了结的任务中有 {count} 个符合"),
    "closed": Phrase("Closed tasks that match: {count}", "已关闭的任务中有 {count} 个符合"),
}

# A preview
PREVIEW_TITLE = Phrase("Preview this task", "预览这个任务")
PREVIEW_ABOUT = Phrase(
    "The command starts a server, such as npm run dev, on a throwaway copy of the task. To be "
    "asked no more, set preview in the project's .agent-box.toml.",
    "这条命令在任务的临时副本上启动服务，例如 npm run dev。"
    "在项目的 .agent-box.toml 里设置 preview，以后就不再询问。",
)
PREVIEW_STARTING = Phrase("Waiting for the preview to open a port…", "正在等待预览打开端口…")
PREVIEW_AT = Phrase("The preview is at {urls}", "预览地址：{urls}")
PREVIEW_THERE = Phrase(
    "On the supervisor's machine, the preview is at {urls}",
    "在监管进程所在的机器上，预览地址：{urls}",
)
PREVIEW_EXITED = Phrase("The preview ended with exit code {code}.", "预览已结束，退出码 {code}。")
PREVIEW_STOPPED = Phrase("The preview was stopped.", "预览已停止。")
OPEN_PREVIEW = Phrase("Open in the browser", "在浏览器中打开")
STOP_PREVIEW = Phrase("Stop the preview", "停止预览")
DISMISS = Phrase("Dismiss", "知道了")

# A batch
MODES = {"one": Phrase("One task", "单个任务"), "batch": Phrase("A batch", "一批任务")}
BATCH_HINT = Phrase(
    "One prompt after another, with a line of --- between them. Each gets a private clone.",
    "逐条写下提示词，中间用一行 --- 隔开。每条都在独立的克隆里进行。",
)
BATCH_IS_RUNNING = Phrase(
    "A batch is running. Your text is kept: wait for that one, or stop it above the list of tasks.",
    "已有一批任务在运行。你写的内容还在：请等它结束，或在任务列表上方停止它。",
)
KEEP_WINDOW_OPEN = Phrase(
    "Jobs start only while this window is open.", "只有这个窗口开着，后面的任务才会开始。"
)
JOB_REFUSED = Phrase("Job {number} was refused. {reason}", "第 {number} 个任务被拒绝。{reason}")
JOBS_LEFT = Phrase(
    "Jobs of a batch that did not start: {count}.", "有 {count} 个批量任务没有开始。"
)
BATCH_ENDED = Phrase("Every job of the batch has ended.", "这一批任务都已结束。")
BATCH_RESULTS = Phrase("See the results", "查看结果")
EDIT_JOBS = Phrase("Put them in the form", "放回表单")
STOP_BATCH = Phrase("Stop the batch", "停止这一批")
