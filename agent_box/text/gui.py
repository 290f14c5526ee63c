"""What the window says."""

from . import Phrase

PAGES = {
    "tasks": Phrase("Tasks", "任务"),
    "sessions": Phrase("Sessions", "会话"),
    "profiles": Phrase("Profiles", "配置"),
    "usage": Phrase("Usage", "用量"),
    "disk": Phrase("Disk space", "磁盘空间"),
    "settings": Phrase("Settings", "设置"),
}
CANCEL = Phrase("Cancel", "取消")
LOADING = Phrase("Loading…", "正在加载…")
AWAITING = Phrase("Waiting for an answer…", "正在等待回音…")

# The connection
CONNECTION_STATES = {
    "connecting": Phrase("Connecting…", "正在连接…"),
    "up": Phrase("Connected", "已连接"),
    "lost": Phrase("Reconnecting…", "正在重新连接…"),
    "off": Phrase("Shut down", "已关停"),
}
CONNECTION_LOST = Phrase(
    "The supervisor cannot be reached. Workers may still be running.",
    "连不上监管进程。任务可能仍在运行。",
)
RELAY_ENDED = Phrase("The connection closed. Trying again.", "连接已断开，正在重试。")
RELAY_HANGS = Phrase("The relay is not answering. Trying again.", "中继没有响应，正在重试。")
NOT_CONNECTED = Phrase(
    "The supervisor cannot be reached, so nothing was sent.", "连不上监管进程，请求没有发出。"
)
NO_ANSWER = Phrase(
    "The connection was lost before the answer came, so this may or may not have happened. "
    "It is safe to try again.",
    "回音到达之前连接就断了，不知道是否已经办到。可以放心再试一次。",
)
SHUT_DOWN = Phrase("The supervisor was shut down.", "监管进程已关停。")
START_SUPERVISOR = Phrase("Start it", "启动")
TRY_AGAIN = Phrase("Try again", "重试")

# Tasks
FILTERS = {"open": Phrase("Open", "未了结"), "closed": Phrase("Closed", "已关闭")}
SLOTS = Phrase("{used} of {limit} slots in use", "名额已用 {used}/{limit}")
SLOTS_LAST_KNOWN = Phrase("{used} of {limit} slots, last heard", "断开前名额已用 {used}/{limit}")
NO_TASKS = {
    "open": (
        Phrase("Nothing to attend to", "没有要办的事"),
        Phrase(
            "Press Ctrl+N for a new task. Those started from the command line appear here too.",
            "按 Ctrl+N 新建任务。从命令行启动的任务也会出现在这里。",
        ),
    ),
    "closed": (
        Phrase("No closed tasks", "还没有已关闭的任务"),
        Phrase("A task moves here when it is done or dropped.", "办完或放下的任务会移到这里。"),
    ),
}
TABS = {
    "progress": Phrase("Progress", "进展"),
    "conversation": Phrase("Conversation", "对话"),
    "changes": Phrase("Changes", "改动"),
    "files": Phrase("Files", "文件"),
    "history": Phrase("History", "记录"),
}
NOTHING_YET = Phrase("There is no output yet.", "还没有任何输出。")
ACTIONS = Phrase("Recent actions", "最近的操作")
TODOS = Phrase("To-dos {done}/{count}", "待办 {done}/{count}")
MARKS = {
    "running": Phrase("running", "运行中"),
    "done": Phrase("done", "已完成"),
    "failed": Phrase("failed", "失败"),
    "pending": Phrase("not started", "未开始"),
    "in_progress": Phrase("in progress", "进行中"),
    "completed": Phrase("done", "已完成"),
}
STEP = Phrase("Step {step}", "第 {step} 步")
TOKENS = Phrase("{count} tokens", "{count} token")
TIME_OF = Phrase("{used} of {limit}", "已用 {used}，上限 {limit}")
EXIT_CODE = Phrase("exit {code}", "退出码 {code}")
WORKER_ENDED = Phrase("{agent} #{id} ended: {state}", "{agent} #{id} 已结束：{state}")
REQUIREMENT_HINT = Phrase("What else should the agent do?", "还有什么要求？")
SEND = Phrase("Send", "发送")

# Results
REPORT = Phrase("Report", "报告")
CHANGES = {
    "added": Phrase("added", "新增"),
    "changed": Phrase("changed", "修改"),
    "deleted": Phrase("deleted", "删除"),
}
NO_FILES = Phrase("No files changed.", "没有文件改动。")
FILES_UNKNOWN = Phrase("Which files changed is not known.", "不知道哪些文件有改动。")
PICK_FILE = Phrase("Select a file to see it as it is now.", "选中文件可查看它现在的内容。")
BINARY = Phrase("A binary file of {size:,} bytes.", "二进制文件，{size:,} 字节。")
CUT = Phrase("Only the first 1 MiB is shown.", "只显示前 1 MiB。")
APPLIED = Phrase("Applied. Files changed: {count}.", "已应用，共改动 {count} 个文件。")

# A new task
NEW_TASK = Phrase("New task", "新建任务")
PROMPT_HINT = Phrase("What should the agent do?", "要让智能体做什么？")
PROFILE = Phrase("Profile", "配置")
FOLDER = Phrase("Folder", "文件夹")
FOLDER_HINT = Phrase("The project to work on", "要处理的项目")
BROWSE = Phrase("Browse…", "浏览…")
WORK_IN = Phrase("Work in", "工作位置")
PLACES = {
    "copy": Phrase("A private copy", "私有副本"),
    "clone": Phrase("A private git clone", "独立的 git 克隆"),
    "scratch": Phrase("An empty folder", "空白临时文件夹"),
    "in_place": Phrase("The folder itself", "就在该文件夹里"),
}
NO_WAY_BACK = Phrase(
    "The agent will change the folder itself, with no way back: there is no diff and no Undo.",
    "智能体会直接改动该文件夹，无法挽回：看不到差异，也不能撤销。",
)
START = Phrase("Start", "开始")
STARTING = Phrase("Starting…", "正在启动…")
START_KEYS = Phrase("Ctrl+Enter to start", "按 Ctrl+Enter 开始")
NEED_TEXT = Phrase("Write what the agent should do.", "请写下要让智能体做什么。")
NEED_FOLDER = Phrase("Choose a folder.", "请选择文件夹。")
NEED_PROFILE = Phrase(
    "Create a profile first, under Profiles. Your text stays here.",
    "请先在“配置”页新建一个配置。你写的内容会留在这里。",
)
AT_LIMIT = Phrase(
    "Every slot is in use. Your text is kept: wait for one of these, or stop it, and try again.",
    "名额已满。你写的内容还在：等下面任意一个结束或停止它，然后再试。",
)

# Sessions
SESSION_FILTERS = {"all": Phrase("All", "全部"), "active": Phrase("Active", "进行中")}
ACTIVE_COUNT = Phrase("{count} active", "{count} 个进行中")
AGENT = Phrase("Agent", "智能体")
SESSION_COLUMNS = (
    Phrase("No.", "编号"),
    PROFILE,
    AGENT,
    FOLDER,
    Phrase("Mode", "方式"),
    Phrase("Started", "开始时间"),
    Phrase("Outcome", "结果"),
)
ACTIVE = Phrase("active", "进行中")
ENDED = Phrase("ended", "已结束")
_WHAT_IS_A_SESSION = Phrase(
    "Every worker and every launch in a terminal is recorded here.",
    "每次运行任务、每次在终端中启动，都会记在这里。",
)
NO_SESSIONS = {
    "all": (Phrase("No sessions yet", "还没有会话"), _WHAT_IS_A_SESSION),
    "active": (Phrase("No active sessions", "没有进行中的会话"), _WHAT_IS_A_SESSION),
}

# Profiles
NO_PROFILES = (
    Phrase("No profiles yet", "还没有配置"),
    Phrase(
        "A profile keeps one agent's login, settings and conversations apart from all others.",
        "每个配置单独保存一个智能体的登录、设置和对话，彼此互不可见。",
    ),
)
NEW_PROFILE = Phrase("New profile", "新建配置")
DELETE = Phrase("Delete", "删除")
PROFILE_ACTIONS = {
    "launch": Phrase("Launch", "在终端启动"),
    "resume": Phrase("Resume", "继续上次"),
    "login": Phrase("Log in", "登录"),
    "test": Phrase("Test", "测试"),
    "edit": Phrase("Edit", "编辑"),
    "delete": DELETE,
}
BROKEN = Phrase("broken", "已损坏")
NEVER_USED = Phrase("no folder yet", "还没用过文件夹")
AT_LEAST = Phrase("at least {spent}", "至少 {spent}")
EDIT_TITLE = Phrase("Edit {name}", "编辑 {name}")
DELETE_TITLE = Phrase("Delete {name}?", "删除 {name}？")
DELETE_WARNING = Phrase(
    "Its login, settings and conversations go with it, for good. Its sessions stay in the history.",
    "它的登录、设置和对话会一并永久删除。会话记录会保留。",
)
LAUNCH_TITLE = Phrase("Launch {name} in a terminal", "在终端中启动 {name}")
RESUME_TITLE = Phrase("Resume the latest conversation of {name}", "继续 {name} 上次的对话")
OPEN_TERMINAL = Phrase("Open terminal", "打开终端")
NAME = Phrase("Name", "名称")
NAME_HINT = Phrase("For example, work", "例如 work")
DESCRIPTION = Phrase("Description", "说明")
OPTIONAL = Phrase("Optional", "可不填")
MODEL = Phrase("Model", "模型")
MODEL_HINT = Phrase("The agent's default", "智能体的默认模型")
NETWORK = Phrase("Network", "网络")
NETS = {
    "none": Phrase("None", "断网"),
    "allow": Phrase("Its model and allowed hosts", "仅模型和允许的主机"),
    "standard": Phrase("Standard: also registries", "标准：另含软件包仓库"),
    "public": Phrase("Every public address", "所有公网地址"),
    "host": Phrase("Unrestricted", "不限制"),
}
VARIABLES = Phrase("Keys and variables", "密钥和环境变量")
VARIABLES_HINT = Phrase(
    "Kept in the profile and never shown again. No key is needed if you log in.",
    "保存在配置里，之后不再显示。如果用账号登录，就不需要密钥。",
)
VARIABLE_NAME = Phrase("Variable", "变量名")
VALUE = Phrase("Value", "值")
VALUE_KEPT = Phrase("Saved; type to replace", "已保存，输入即替换")
ADD_VARIABLE = Phrase("Add a variable", "添加变量")
REMOVE = Phrase("Remove", "移除")
SAVE = Phrase("Save", "保存")
CREATE = Phrase("Create profile", "创建配置")
LOGIN_OPEN = Phrase("Follow the steps in the terminal window.", "请按终端窗口里的提示操作。")
LOGIN_CLOSED = Phrase(
    "The terminal has closed. If you logged in there, the profile is ready.",
    "终端已关闭。如果刚才登录成功，这个配置就可以用了。",
)
LOGIN_FAILED = Phrase(
    "The login of {name} did not finish. Try again, or save an API key instead.",
    "{name} 的登录没有完成。请重试，或改为保存 API 密钥。",
)

# The first run
WELCOME = Phrase("Welcome to agent-box", "欢迎使用 agent-box")
TAGLINE = Phrase(
    "Run coding agents in a sandbox, watch them, and stop them for certain.",
    "在沙箱里运行编程智能体，看得见进展，说停就停。",
)
STEPS = (
    Phrase("Connect to the supervisor", "连接监管进程"),
    Phrase("Create a profile", "创建配置"),
    Phrase("Log in or set a key", "登录或设置密钥"),
    Phrase("Start a task", "开始一个任务"),
)
DISTRIBUTION = Phrase("WSL distribution", "WSL 发行版")
AUTHORISE_HINT = Phrase(
    "Paste an API key, or log in to your account and leave the key empty.",
    "粘贴 API 密钥；或者登录你的账号，密钥留空。",
)
NOT_INSTALLED = Phrase(
    "{agent} is not installed, so no task can start yet.", "{agent} 尚未安装，暂时无法开始任务。"
)
KEY = Phrase("API key", "API 密钥")
KEY_HINT = Phrase("Kept in the profile alone", "只保存在这个配置里")
LOG_IN_TERMINAL = Phrase("Log in, in a terminal", "在终端中登录")
NEXT = Phrase("Next", "下一步")
FIRST_TASK_HINT = Phrase(
    "The agent works on a private copy of your folder. Its changes are applied when it ends well, "
    "and you can undo them.",
    "智能体在你的文件夹的私有副本里工作。顺利完成后改动才会应用，之后也可以撤销。",
)
SKIP_SETUP = Phrase("Skip for now", "暂时跳过")
