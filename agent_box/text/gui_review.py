"""What the window says where work is read and judged, and on its usage and settings pages."""

from typing import Literal

from . import Phrase

# The list
SEARCH = Phrase("Search", "搜索")
PROJECT = Phrase("Project", "项目")
ALL_PROJECTS = Phrase("All projects", "所有项目")
NEEDS_ME = Phrase("Needs me", "等我处理")
TASK, STATE, CHECK = Phrase("Task", "任务"), Phrase("State", "状态"), Phrase("Check", "检查")
LINES, COST = Phrase("Lines", "改动"), Phrase("Cost", "费用")
COLUMNS = (
    *(Phrase("No.", "编号"), TASK, PROJECT, STATE, CHECK, LINES),
    *(Phrase("Applied", "已应用"), COST, Phrase("Age", "距今")),
)
NO_MATCH = (
    Phrase("No task matches", "没有符合条件的任务"),
    Phrase("Clear the search or the filters.", "请清除搜索或筛选条件。"),
)
BACK = Phrase("‹ All tasks", "‹ 全部任务")
STOP = Phrase("Stop", "停止")
WORKSPACES = {
    "copy": Phrase("private copy", "私有副本"),
    "in_place": Phrase("in place", "原地"),
    "clone": Phrase("private clone", "独立克隆"),
    "scratch": Phrase("empty folder", "临时文件夹"),
}
IN_TERMINAL = Phrase("This task is open in a terminal.", "这个任务正在终端里打开。")
UNAPPLIED = Phrase(
    "This task holds work that you have not applied.", "这个任务里还有未应用的成果。"
)

# Comparing
COMPARE = Phrase("Compare", "比较")
COMPARE_HINT = Phrase("Select two or more tasks", "请选中两个或更多任务")
COMPARE_WITH = Phrase("Compare with", "与之比较")
NOBODY = Phrase("No other profile", "不比较")
COMPARISON_COLUMNS = (
    *(Phrase("No.", "编号"), Phrase("Agent", "智能体"), STATE, CHECK, Phrase("Files", "文件")),
    *(LINES, Phrase("Time", "用时"), Phrase("Tokens", "token"), COST),
)
REPORTS = Phrase("Reports", "报告")
ONLY_IN = Phrase("only in #{id}", "只有 #{id} 改过")
THE_SAME = Phrase("the same in both", "两边相同")
NOT_IN_THIS_TASK = Phrase("This task did not change the file.", "这个任务没有改动该文件。")
OPEN_TASK = Phrase("Open this task", "打开这个任务")
MORE_OPTIONS = Phrase("More options", "更多选项")

# The conversation
YOU = Phrase("You · #{id}", "你 · #{id}")
STEPS = Phrase("Steps: {count}. Select one to unfold it.", "共 {count} 步，选中即可展开。")
STEPS_NAME = Phrase("Steps", "步骤")
OUTPUT = Phrase("Output", "输出")
NO_OUTPUT = Phrase("(no output)", "（没有输出）")
THOUGHT = Phrase("Thought", "思考")
SAID = Phrase("Said", "说")
OUTPUT_CUT = Phrase("Only the end of the output is shown.", "只显示输出的末尾。")
NO_REPORT = Phrase("The agent left no report.", "智能体没有留下报告。")
LINK_TITLE = Phrase("Open this link in your browser?", "在浏览器中打开这个链接？")
OPEN_LINK = Phrase("Open", "打开")

# The changes
SCOPES = {"all": Phrase("Whole task", "整个任务"), "last": Phrase("Last run", "最近一次")}
LAYOUTS = {"unified": Phrase("Unified", "单栏"), "split": Phrase("Side by side", "并排")}
WRAP = Phrase("Wrap", "折行")
FOLDED = Phrase("Unchanged lines: {count:,}", "{count:,} 行未改动")
FOLDED_REST = Phrase("The rest of the file", "文件的其余部分")
TOO_LARGE = Phrase(
    "The file is larger than {megabytes} MiB, which is too large to show whole.",
    "文件超过 {megabytes} MiB，无法完整显示。",
)
ALTERED = Phrase("alters the check", "改动了检查")
IS_APPLIED = Phrase("applied", "已应用")
TICKED, VIEWED = Phrase("ticked", "已勾选"), Phrase("viewed", "已看过")
SEARCH_DIFF = Phrase("Search the changes", "搜索改动")
MATCHES = Phrase(
    "Matching lines: {lines:,}. Files: {files:,}.", "{files:,} 个文件中有 {lines:,} 行匹配。"
)
NO_MATCHES = Phrase("No line of the changes matches.", "改动中没有匹配的行。")
FOUND = Phrase("{count:,} found", "找到 {count:,} 行")
SIDES = {"old": Phrase("Before", "改动前"), "new": Phrase("After", "改动后")}
IMAGE = Phrase("{width} × {height} · {size:,} bytes", "{width} × {height} · {size:,} 字节")
NO_FILE = Phrase("no such file", "没有这个文件")
NO_IMAGE = Phrase("too large to show, or not an image", "太大无法显示，或不是图片")
PATCH = Phrase("Changes in the file", "文件中的改动")
BINARY = Phrase("A binary file.", "二进制文件。")
NO_LINES = Phrase(
    "No line changed: only its name or its mode.", "没有改动任何行，只改了名字或权限。"
)
TOO_LONG = Phrase("Only the first {count:,} lines are shown.", "只显示前 {count:,} 行。")
APPLY, UNDO = Phrase("Apply", "应用"), Phrase("Undo", "撤销")
UNDO_LAST = Phrase("Undo the last run", "撤销最近一次")
APPLY_LAST = Phrase("Apply the last run", "应用最近一次")
APPLY_ANYWAY = Phrase("Apply anyway", "仍然应用")
IN_THE_LAST_RUN = Phrase("in the last run", "最近一次的改动")
NO_FILES_YET = Phrase("No file has changed yet.", "还没有文件改动。")
SO_FAR = Phrase("the work goes on", "工作仍在进行")
APPLY_SOME = Phrase("Apply {count} ticked", "应用勾选的 {count} 个")
UNDO_SOME = Phrase("Undo {count} ticked", "撤销勾选的 {count} 个")
TO_BRANCH = Phrase("Apply to a branch", "应用到分支")
BRANCH_NAME = Phrase("Name of the new branch", "新分支的名字")
KEEP_BOTH = Phrase("Keep both", "两个都保留")
UNDO_TITLE = Phrase("Take these changes out of {folder}?", "从 {folder} 撤销这些改动？")
UNDO_LAST_TITLE = Phrase(
    "Take the last run's changes out of {folder}?", "从 {folder} 撤销最近一次的改动？"
)
NOTHING_TO_UNDO = Phrase("None of these changes are in {folder}.", "{folder} 中没有这些改动。")
UNDONE = Phrase("Undone. Apply brings the changes back.", "已撤销。点“应用”可以恢复。")

# Comments on lines
SEND_COMMENTS = Phrase("Send comments ({count})", "发送 {count} 条批注")
LINE = Phrase("Line {line}", "第 {line} 行")
LINE_RANGE = Phrase("Lines {line}-{end}", "第 {line}-{end} 行")
AS_IT_WAS = Phrase("{lines}, before the change", "改动前的{lines}")
NOT_SENT = Phrase("not sent yet", "尚未发送")
LINES_ARE_GONE = Phrase("{lines}, not in this diff: {quote}", "{lines}，已不在这份改动里：{quote}")
NO_LONGER_CHANGED = Phrase("The task no longer changes this file.", "任务已不再改动这个文件。")
COMMENT_HINT = Phrase("What should the agent do here?", "希望智能体在这里怎么做？")
KEEP_COMMENT, DELETE_COMMENT = Phrase("Keep", "保存"), Phrase("Delete", "删除")
COMMENTS = (Phrase("1 comment", "1 条批注"), Phrase("{count} comments", "{count} 条批注"))

# Conflicts
CONFLICTS = Phrase("Conflicts with your changes", "与你的改动冲突")
NO_CONFLICTS = Phrase(
    "Nothing conflicts any more. Apply takes the changes.", "已经没有冲突了，点“应用”即可。"
)
CONFLICT_SIDES: dict[Literal["mine", "task"], Phrase] = {
    "mine": Phrase("Yours", "你的"),
    "task": Phrase("The task's", "任务的"),
}
SIDE_KINDS = {
    "binary": Phrase("a binary file", "二进制文件"),
    "link": Phrase("a link", "链接"),
    "folder": Phrase("a folder", "文件夹"),
    "absent": NO_FILE,
    "unreadable": Phrase("unreadable", "无法读取"),
}
BYTES = Phrase("{size:,} bytes", "{size:,} 字节")
NOT_TEXT = Phrase("These two cannot be compared line by line.", "这两者无法逐行比较。")
WAYS = {
    "mine": Phrase("Keep mine", "保留我的"),
    "task": Phrase("Take the task's", "采用任务的"),
    "markers": Phrase("Write markers", "写入冲突标记"),
}
WAY_TIPS = {
    "mine": Phrase("Where the two conflict, yours stays.", "冲突之处保留你的。"),
    "task": Phrase(
        "Where the two conflict, the task's replaces yours. Undo brings yours back.",
        "冲突之处换成任务的。点“撤销”可以找回你的。",
    ),
    "markers": Phrase(
        "Both go into your file between conflict markers, for you to edit.",
        "两边都写进你的文件，用冲突标记隔开，由你来编辑。",
    ),
}
FOR_THE_REST = Phrase("Same for the rest", "其余照此处理")
ASK_THE_AGENT = Phrase("Ask the agent", "交给智能体")
ASK_THE_AGENT_TIP = Phrase(
    "A follow-up gets your changes, and resolves all of the conflicts.",
    "让智能体拿到你的改动，接着解决全部冲突。",
)
UNDECIDED = Phrase("not decided", "未决定")
DECIDED = Phrase(
    "{done} of {count} decided · nothing is written until Apply",
    "已决定 {done}/{count} · 点“应用”后才写入",
)

# Usage
PERIODS = {
    "7": Phrase("7 days", "7 天"),
    "30": Phrase("30 days", "30 天"),
    "90": Phrase("90 days", "90 天"),
}
GROUPS = {
    "profile": Phrase("By profile", "按配置"),
    "project": Phrase("By project", "按项目"),
    "model": Phrase("By model", "按模型"),
}
BY_DAY = Phrase("Tokens by day", "每日 token 用量")
USAGE_COLUMNS = (
    *(Phrase("Name", "名称"), Phrase("Workers", "执行次数"), Phrase("Unknown", "用量未知")),
    *(Phrase("Tokens in", "输入 token"), Phrase("Tokens out", "输出 token"), COST),
)
ESTIMATE = Phrase(
    "Costs are estimates. ≥ marks a sum that lacks workers which gave no figure.",
    "费用是估算值。≥ 表示该合计缺少没有给出数字的执行。",
)

# Profiles
ENDPOINT = Phrase("Endpoint", "接口地址")
ENDPOINT_HINT = Phrase("The agent's own", "智能体自己的设置")
COMMAND = Phrase("Command that starts its ACP server", "启动其 ACP 服务的命令")
STATE_FOLDERS = Phrase("Its folders in home", "它在主目录里的文件夹")
MODEL_UNREACHABLE = Phrase(
    "With no network and no gateway, the agent cannot reach its model.",
    "既断网又不用网关，智能体就连不上它的模型。",
)
TEST = Phrase("Test", "测试")
TEST_PROMPT = Phrase("Reply with the one word OK.", "只回复一个词：OK。")
TESTING = Phrase("Asking its model for one word…", "正在请它的模型回复一个词…")
TEST_PASSED = Phrase("It works: {name} reached its model.", "一切正常：{name} 连上了它的模型。")
NOT_TESTED = Phrase("not tested", "未测试")

# Settings
WINDOW, WORKERS, KEYS = (
    Phrase("This window", "这个窗口"),
    Phrase("Workers", "任务执行"),
    Phrase("Keys", "快捷键"),
)
LANGUAGE, LOOK = Phrase("Language", "语言"), Phrase("Look", "外观")
SYSTEM = Phrase("As the system", "跟随系统")
LOOKS = {"": SYSTEM, "light": Phrase("Light", "浅色"), "dark": Phrase("Dark", "深色")}
AT_NEXT_START = Phrase(
    "The language changes when you next open the window.", "下次打开窗口时切换语言。"
)
SETTINGS = {
    "max_running": Phrase("Workers at once", "同时运行数"),
    "job_max_ms": Phrase("Longest run", "最长运行时间"),
    "quiet_after_ms": Phrase("Quiet after", "多久算没动静"),
    "max_log_bytes": Phrase("Largest log", "日志上限"),
}
DEFAULT_PROFILE = Phrase("Default profile", "默认配置")
NONE = Phrase("None", "无")
SAVED = Phrase(
    "Saved. The settings apply to workers that start from now on.",
    "已保存，从下一次启动任务起生效。",
)
SHORTCUTS = {
    "new": Phrase("New task", "新建任务"),
    "send": Phrase("Start it, or send a requirement", "开始，或发送要求"),
    "search": Phrase("Search the tasks", "搜索任务"),
    "open": Phrase("Open the selected task", "打开选中的任务"),
    "back": Phrase("Back, or leave a form", "返回，或离开表单"),
    "conversation": Phrase("Its conversation", "查看对话"),
    "changes": Phrase("Its changes", "查看改动"),
    "next": Phrase("Next change", "下一处改动"),
    "previous": Phrase("Previous change", "上一处改动"),
    "tick": Phrase("Tick a file", "勾选文件"),
    "viewed": Phrase("Mark a file as viewed", "把文件标为已看过"),
    "comment": Phrase("Comment on the selected lines, or unfold", "批注选中的行，或展开"),
    "next_comment": Phrase(
        "Next comment; with Shift, the previous", "下一条批注；加 Shift 为上一条"
    ),
    "next_match": Phrase("Next match; with Shift, the previous", "下一处匹配；加 Shift 为上一处"),
    "wrap": Phrase("Wrap long lines", "长行折行显示"),
    "apply": APPLY,
    "branch": TO_BRANCH,
    "undo": UNDO,
    "add": Phrase("Add a requirement", "说点要求"),
    "stop": Phrase("Stop its worker", "停止运行"),
    "done": Phrase("Close it as done", "办完了"),
    "pages": Phrase("Go to a page", "切换页面"),
    "help": Phrase("This list", "本列表"),
    "quit": Phrase("Close the window", "关闭窗口"),
}
