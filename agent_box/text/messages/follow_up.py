"""Messages about a later worker of a task: a follow-up, or a command in the task's folder."""

from . import Wording

_START_ANEW_IN_WINDOW = ("Start a new task.", "请新建任务。")
_START_ANEW_FOR_MODEL = "Start a new task with delegate."

# These two say why a task that is busy refuses the request.
ORDERS_NOT_SENT = Wording(
    "follow_up.orders_not_sent",
    "New orders cannot reach it, so yours were not sent.",
    "运行期间无法接收新要求，所以你的要求没有发出。",
)
COMMAND_WOULD_INTERFERE = Wording(
    "follow_up.command_would_interfere",
    "A command would get in its way.",
    "这时运行命令会干扰它。",
)
VARIABLES_NOT_STORED = Wording(
    "follow_up.variables_not_stored",
    "This task was started with {names}, whose value is never stored.",
    "这个任务启动时带有 {names}，而变量的值从不保存。",
    terminal=(
        "Set it in your environment again, or pass --env {first}=VALUE.",
        "请重新设置该环境变量，或传入 --env {first}=VALUE。",
    ),
    window=("The task can go on only from a terminal.", "只能在终端里继续这个任务。"),
    model="Ask the user to continue the task in a terminal.",
)
TASKS_PROFILE_GONE = Wording(
    "follow_up.profile_gone",
    "There is no profile '{name}' any more.",
    "配置“{name}”已不存在。",
    terminal=(
        "To make it: agent-box create {name} --type {agent_type}",
        "要重新创建：agent-box create {name} --type {agent_type}",
    ),
    window=("Create it again under Profiles.", "请在“配置”页重新创建。"),
    model="Ask the user to create it again, or start a new task with another profile.",
)
TASKS_PROFILE_CHANGED_AGENT = Wording(
    "follow_up.profile_changed_agent",
    "Profile {name} is now another agent's.",
    "配置 {name} 现在属于另一种智能体。",
    terminal=("Start anew with `agent-box run`.", "请用 `agent-box run` 重新开始。"),
    window=_START_ANEW_IN_WINDOW,
    model=_START_ANEW_FOR_MODEL,
)
COMMAND_HAS_NO_CONVERSATION = Wording(
    "follow_up.command_has_no_conversation",
    "#{id} ran a command, which has no conversation.",
    "#{id} 运行的是命令，没有对话可以继续。",
    terminal=(
        "To run another in its folder: `agent-box exec {id} -- COMMAND`.",
        "要在它的文件夹里再运行一条：`agent-box exec {id} -- COMMAND`。",
    ),
    window=_START_ANEW_IN_WINDOW,
    model=_START_ANEW_FOR_MODEL,
)
CLOSED_TASK_CANNOT_GO_ON = Wording(
    "follow_up.task_closed",
    "Task #{task} is closed as {state}, and its conversation is kept.",
    "任务 #{task} 已关闭（{state}），它的对话还保留着。",
    terminal=(
        "To go on with it, first use `agent-box reopen {task}`.",
        "要接着办，请先运行 `agent-box reopen {task}`。",
    ),
    window=("To go on with it, reopen it first.", "要接着办，请先重新打开它。"),
    model="Ask the user to reopen it, or start a new task with delegate.",
)
CONVERSATION_NEVER_BEGAN = Wording(
    "follow_up.conversation_never_began",
    "#{id} ended before the agent began a conversation, so there is none to continue.",
    "#{id} 在智能体开始对话之前就结束了，没有对话可以继续。",
    terminal=("Start again with `agent-box run`.", "请用 `agent-box run` 重新开始。"),
    window=_START_ANEW_IN_WINDOW,
    model=_START_ANEW_FOR_MODEL,
)
NO_FOLDER_FOR_COMMAND = Wording(
    "follow_up.no_folder",
    "The folder of task #{task} is gone, or was never made. Start a new task.",
    "任务 #{task} 的文件夹已不存在，或从未创建。请新建任务。",
)
SYNC_NEEDS_COPY = Wording(
    "follow_up.sync_needs_copy",
    "Task #{task} has no private copy of your project to merge your changes into.",
    "任务 #{task} 没有你的项目的私有副本，所以无处合并你的改动。",
    terminal=("Leave --sync out.", "请去掉 --sync。"),
    window=("Turn “First merge my changes” off.", "请关闭“先合并我的改动”。"),
    model="Leave `sync` out.",
)
TASK_KEEPS_ITS_WORKSPACE = Wording(
    "follow_up.task_keeps_its_workspace",
    "Whether task #{task} works on a private copy was settled at its start.",
    "任务 #{task} 是否在私有副本里工作，在它开始时就已确定。",
    terminal=(
        "Leave --snapshot and --no-snapshot out, or start a new task.",
        "请去掉 --snapshot 或 --no-snapshot，或新建任务。",
    ),
    window=_START_ANEW_IN_WINDOW,
    model=_START_ANEW_FOR_MODEL,
)
