"""Messages about finding, stopping and closing workers, tasks and interactive launches."""

from . import Wording

NO_SUCH_WORKER = Wording(
    "task_state.no_such_worker",
    "There is no worker #{id}.",
    "没有工作进程 #{id}。",
    terminal=("`agent-box status` lists the latest.", "`agent-box status` 会列出最近的。"),
    window=("Choose a task from the list.", "请从列表中选择一个任务。"),
    model="delegate_status with no id lists the open tasks.",
)
NO_WORKER_YET = Wording(
    "task_state.no_worker_yet",
    "No worker has run yet, so `last` names none.",
    "还没有运行过工作进程，所以 `last` 没有所指。",
)
LAUNCH_IS_NO_TASK = Wording(
    "task_state.launch_is_no_task",
    "#{id} is an interactive launch, not a task.",
    "#{id} 是一次交互式启动，不是任务。",
    terminal=("See `agent-box sessions`.", "请查看 `agent-box sessions`。"),
    window=("Look for it under Sessions.", "请到“会话”页查看。"),
    model="delegate_status with no id lists the open tasks.",
)
LAUNCH_HAS_NO_EVENTS = Wording(
    "task_state.launch_has_no_events",
    "#{id} is an interactive launch, whose output stays in its terminal.",
    "#{id} 是一次交互式启动，它的输出只留在自己的终端里。",
)
LAUNCH_VANISHED = Wording(
    "task_state.launch_vanished",
    "Its process is gone, and left no exit code.",
    "它的进程已消失，没有留下退出码。",
)
LAUNCH_HAS_NO_SANDBOX = Wording(
    "task_state.launch_has_no_sandbox",
    "Session #{id} has no sandbox that agent-box can find, so its process was left alone.",
    "agent-box 找不到会话 #{id} 的沙箱，所以没有动它的进程。",
    terminal=(
        "End it in its own terminal, or look again with `agent-box sessions`.",
        "请在它自己的终端里结束它，或用 `agent-box sessions` 再看一次。",
    ),
    window=("End it in its own terminal.", "请在它自己的终端里结束它。"),
    model="Ask the user to end it in its own terminal.",
)
DIED_WITH_SUPERVISOR = Wording(
    "task_state.died_with_supervisor",
    "The supervisor went away while this worker ran, and the worker was killed with it.",
    "该工作进程运行期间监管进程退出了，它也随之被终止。",
)

WORKER_WAS_STOPPED = Wording(
    "task_state.was_stopped", "Worker #{id} was stopped.", "工作进程 #{id} 已停止。"
)
WORKER_NOT_RUNNING = Wording(
    "task_state.not_running", "Worker #{id} is not running.", "工作进程 #{id} 没有在运行。"
)
STOP_NOT_YET_RECORDED = Wording(
    "task_state.stop_not_yet_recorded",
    "Worker #{id} was stopped, but that is not yet recorded.",
    "工作进程 #{id} 已停止，但还没有记录下来。",
)

# In these two, `why` is a sentence about the action that was refused.
WORKER_STILL_RUNNING = Wording(
    "task_state.still_running",
    "Worker #{id} is still running. {why}",
    "工作进程 #{id} 仍在运行。{why}",
    terminal=(
        "Use `agent-box wait {id}` or `agent-box cancel {id}` first.",
        "请先使用 `agent-box wait {id}` 或 `agent-box cancel {id}`。",
    ),
    window=("Wait for it to end, or stop it first.", "请等它结束，或先停止它。"),
    model="Use delegate_wait or delegate_cancel with id {id} first.",
)
COPY_TAKEN_MEANWHILE = Wording(
    "task_state.copy_taken_meanwhile",
    "Task #{task} was used elsewhere while its terminal was starting. Open it again.",
    "终端启动期间，任务 #{task} 在别处被使用了。请重新打开。",
)
TASK_OPEN_IN_TERMINAL = Wording(
    "task_state.open_in_terminal",
    "Task #{id} is open in a terminal, as session #{session}. {why}",
    "任务 #{id} 正在终端里打开，会话是 #{session}。{why}",
    terminal=(
        "Leave the agent or shell there, or use `agent-box cancel {session}`.",
        "请在那个终端里退出智能体或 shell，或使用 `agent-box cancel {session}`。",
    ),
    window=("Leave the agent or shell there first.", "请先在那个终端里退出智能体或 shell。"),
    model="Ask the user to leave the agent or shell there.",
)
CLOSING_NEEDS_A_CHOICE = Wording(
    "task_state.closing_needs_a_choice",
    "Closing needs `if_running`: stop or leave.",
    "关闭时需要用 `if_running` 指明：stop（停止）或 leave（让它继续）。",
)
CLOSED_AS_DONE_ALREADY = Wording(
    "task_state.closed_as_done",
    "Task #{id} is closed already, as done.",
    "任务 #{id} 已经关闭，状态是“办完了”。",
)
CLOSED_AS_DROPPED_ALREADY = Wording(
    "task_state.closed_as_dropped",
    "Task #{id} is closed already, as dropped.",
    "任务 #{id} 已经关闭，状态是“放下了”。",
)
ENDED_BEFORE_THE_STOP = Wording(
    "task_state.ended_before_the_stop",
    "Worker #{id} ended before it could be stopped, so its task stays open.",
    "工作进程 #{id} 在被停止之前已经结束，所以它的任务没有关闭。",
    terminal=(
        "Read its result with `agent-box status {task}`, then close it.",
        "请用 `agent-box status {task}` 查看结果，然后再关闭。",
    ),
    window=("Read its result, then close the task.", "请先查看结果，然后再关闭任务。"),
    model="Read its result with delegate_status, then close the task with delegate_close.",
)
