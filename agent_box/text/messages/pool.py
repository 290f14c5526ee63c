"""Messages about how many workers may run at once, and about stopping them."""

from . import Wording

AT_THE_WORKER_LIMIT = Wording(
    "pool.at_the_limit",
    "At the limit of {most} running at once: {names}. There is no queue.",
    "已达到同时运行 {most} 个的上限：{names}。不会排队。",
)
TOO_FEW_FREE_SLOTS = Wording(
    "pool.too_few_slots",
    "{count} workers do not fit beside {names}, so none was started.",
    "{names} 正在运行，容不下另外 {count} 个，所以一个也没有启动。",
)
SHUTDOWN_WOULD_STOP_WORKERS = Wording(
    "pool.shutdown_would_stop", "A shutdown would stop {names}.", "关闭监管进程会停止 {names}。"
)
# The `cause` of these two is one of the three messages above.
BUSY_UNTIL_WORKER_ENDS = Wording(
    "pool.busy",
    "{cause}",
    "{cause}",
    terminal=(
        "Use `agent-box wait {id}` or `agent-box cancel {id}`, then try again.",
        "请先运行 `agent-box wait {id}` 或 `agent-box cancel {id}`，然后重试。",
    ),
    window=("Wait for #{id} or stop it, then try again.", "请等 #{id} 结束或停止它，然后重试。"),
    model="Call delegate_wait or delegate_cancel for {id}, then try again.",
)
BUSY_FOR_A_MOMENT = Wording(
    "pool.busy_for_a_moment", "{cause} Try again in a moment.", "{cause}请稍后重试。"
)
A_STARTING_WORKER = Wording("pool.a_starting_worker", "a starting worker", "一个正在启动的任务")
SEVERAL_WORKERS = Wording("pool.several_workers", "{others} and {last}", "{others} 和 {last}")

MORE_WORKERS_THAN_SLOTS = Wording(
    "pool.more_workers_than_slots",
    "That is {count} workers, and at most {most} run at once. None was started. "
    "Name fewer profiles.",
    "这需要同时运行 {count} 个，而上限是 {most} 个，所以一个也没有启动。请少选几个配置。",
)
NO_START_DURING_SHUTDOWN = Wording(
    "pool.shutting_down",
    "The supervisor is shutting down. Try again in a moment.",
    "监管进程正在关闭。请稍后重试。",
)
OTHER_START_FAILED = Wording(
    "pool.other_start_failed",
    "This worker was stopped, because one that was to start together with it could not.",
    "本该与它一起启动的另一个任务没能启动，所以它被停止了。",
)
KILLED_AT_SUPERVISOR_EXIT = Wording(
    "pool.killed_at_exit",
    "The supervisor was told to exit, and killed it.",
    "监管进程被要求退出，因此终止了它。",
)
KILL_NOT_CONFIRMED = Wording(
    "pool.kill_not_confirmed",
    "Worker #{id} is being killed, but its end is not confirmed after {seconds} s. "
    "A process may be stuck on a drive that does not answer.",
    "正在终止 #{id}，但 {seconds} 秒后仍未确认它已结束。可能有进程卡在没有响应的磁盘上。",
    terminal=(
        "`agent-box wait {id}` returns when it has ended.",
        "`agent-box wait {id}` 会在它结束时返回。",
    ),
    window=("It is shown as running until it has ended.", "结束之前它会一直显示为运行中。"),
    model="delegate_wait says when it has ended.",
)
APPLY_CANNOT_BE_STOPPED = Wording(
    "pool.apply_cannot_be_stopped",
    "#{id} has finished its work, and its changes are still being applied. That cannot be stopped.",
    "#{id} 已完成工作，它的改动仍在应用中，这一步无法停止。",
    terminal=(
        "Afterwards, `agent-box undo {id}` takes them back.",
        "之后可以用 `agent-box undo {id}` 撤销。",
    ),
    window=("Afterwards, Undo takes them back.", "之后可以点“撤销”。"),
    model="Afterwards, the user can undo them.",
)

FOLDER_IS_SHARED = Wording(
    "pool.folder_is_shared",
    "{who} is also working in {folder}. They may overwrite each other, and each one's list of "
    "files will hold the other's.",
    "{who}也在 {folder} 里工作。两者可能互相覆盖，各自的文件列表也会混入对方的改动。",
    terminal=("--worktree keeps them apart.", "用 --worktree 可以分开。"),
    window=("A private clone keeps them apart.", "用独立克隆可以分开。"),
    model="`worktree` keeps them apart.",
)
NUMBERED_WORKER = Wording("pool.numbered_worker", "Worker #{id}", "编号 #{id} 的任务")
ANOTHER_WORKER = Wording("pool.another_worker", "Another worker", "另一个任务")
