"""Messages about a supervisor that runs another build than its client."""

from . import Wording

OTHER_BUILD = Wording(
    "upgrade.other_build",
    "The supervisor is another build of agent-box ({theirs}) than this client ({ours}). {advice}",
    "监管进程的 agent-box 构建（{theirs}）与这个客户端（{ours}）不同。{advice}",
)
NO_WORK_FOR_OTHER_BUILD = Wording(
    "upgrade.no_new_work",
    "Nothing was started, because the supervisor still runs agent-box {theirs} from before an "
    "upgrade. {advice}",
    "没有开始任何任务，因为监管进程还在运行升级前的 agent-box {theirs}。{advice}",
)
SUPERVISOR_FILES_REPLACED = Wording(
    "upgrade.files_replaced",
    "Nothing was started, because agent-box was upgraded while its supervisor was running. "
    "The supervisor can be replaced once no worker runs.",
    "没有开始任何任务，因为 agent-box 在监管进程运行期间升级了。没有任务运行时，才能替换监管进程。",
    terminal=(
        "Then run `agent-box shutdown --if-idle`, and try again.",
        "届时请运行 `agent-box shutdown --if-idle`，然后重试。",
    ),
    window=("Then close this window and open it again.", "届时请关闭这个窗口，再重新打开。"),
    model="Try again then, and if it is still refused, ask the user to restart the supervisor.",
)
ANSWER_OF_OTHER_BUILD = Wording(
    "upgrade.unreadable_answer",
    "This client ({ours}) cannot read the answer of the supervisor, which is another build of "
    "agent-box ({theirs}). The request itself may have been carried out. {advice}",
    "这个客户端（{ours}）读不懂监管进程的回答，因为它是另一个 agent-box 构建（{theirs}）。"
    "请求本身可能已经执行。{advice}",
)

# Each of these is the `advice` of the messages above.
REPLACED_WHEN_IDLE = Wording(
    "upgrade.replaced_when_idle",
    "It is replaced once its workers have ended.",
    "等它的任务都结束后，它就会被替换。",
    terminal=(
        "Until then, `agent-box status`, `cancel` and `shutdown` still work.",
        "在那之前，`agent-box status`、`cancel` 和 `shutdown` 仍然可用。",
    ),
    window=("Wait for them, or stop them.", "请等它们结束，或停止它们。"),
    model="Wait for them, or ask the user to stop them.",
)
NEWER_INSTALLATION_SERVES = Wording(
    "upgrade.newer_installation",
    "It belongs to a newer installation, so it stays.",
    "它属于较新的安装，所以不会被替换。",
    terminal=(
        "To use this one, run `agent-box shutdown --if-idle`, or give it its own AGENT_BOX_HOME.",
        "要改用这个安装，请运行 `agent-box shutdown --if-idle`，或给它单独的 AGENT_BOX_HOME。",
    ),
    window=("Open the window of that installation.", "请打开那个安装的窗口。"),
    model="Ask the user to start this server from that installation.",
)
OTHER_BUILD_CAME_BACK = Wording(
    "upgrade.came_back",
    "Another installation started it again. Close the programs of that installation.",
    "另一个安装又启动了它。请关闭那个安装的程序。",
    terminal=(
        "Then run `agent-box shutdown --if-idle`.",
        "然后运行 `agent-box shutdown --if-idle`。",
    ),
    window=("Then restart the supervisor.", "然后重启监管进程。"),
    model="Ask the user to do that, and to restart the supervisor.",
)
SERVICE_OF_OTHER_BUILD = Wording(
    "upgrade.service",
    "The service runs another installation.",
    "服务运行的是另一个安装。",
    terminal=(
        "`agent-box service install` moves it to this one.",
        "`agent-box service install` 可以换成现在这个。",
    ),
    window=("Install the service again from this one.", "请用现在这个安装重新安装服务。"),
    model="Ask the user to install the service again.",
)
REMOTE_OF_OTHER_BUILD = Wording(
    "upgrade.remote",
    "Install the same build here and where it runs. It is then replaced once no worker is running.",
    "请在本机和它所在的机器上安装同一个构建。之后没有任务运行时，它就会被替换。",
)
