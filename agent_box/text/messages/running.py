"""Messages about a worker that runs: its stages, its time limit, and what went wrong around it."""

from . import Wording

SETUP_STAGE = Wording("running.setup_stage", "Set-up", "准备环境")
AGENT_STAGE = Wording("running.agent_stage", "Agent", "智能体")
COMMAND_STAGE = Wording("running.command_stage", "Command", "命令")
CHECK_STAGE = Wording("running.check_stage", "Check", "检查")
SECOND_RUN_STAGE = Wording("running.second_run_stage", "Second run of check", "再次检查")
STAGE_WITH_ATTEMPT = Wording(
    "running.stage_with_attempt",
    "{stage} {attempt} of {attempts}",
    "{stage}（第 {attempt} 次，共 {attempts} 次）",
)
STAGE_WITH_COMMAND = Wording(
    "running.stage_with_command", "{stage}: {command}", "{stage}：{command}"
)

TIME_LIMIT_REACHED = Wording(
    "running.time_limit", "It reached its time limit of {limit}.", "已到时间上限 {limit}。"
)
MODEL_OUT_OF_REACH = Wording(
    "running.model_out_of_reach",
    "",
    "断网时智能体连不上它的模型。",
    terminal=(
        "With --net none the agent cannot reach its model. --gateway lets it, and no more.",
        "加上 --gateway 可以让它只连模型。",
    ),
    window=(
        "With no network the agent cannot reach its model. Turn the gateway on.",
        "请打开网关。",
    ),
    model="With no network the agent cannot reach its model. Ask the user to turn the gateway on.",
)
ENDING_NOT_YET_RECORDED = Wording(
    "running.not_yet_recorded",
    "This worker has ended, but that is not yet recorded: the database is locked by another "
    "program, or cannot be written. The supervisor keeps trying.",
    "它已经结束，但还没有记录下来：数据库被别的程序锁住，或者无法写入。监管进程会继续尝试。",
)
GIT_SEARCH_UNFINISHED = Wording(
    "running.git_search_unfinished",
    "The search for git files that the worker created or changed did not finish. They can make git "
    "run programs: look at each .git folder there before you use git.",
    "没能查完运行期间创建或修改了哪些 git 文件。这类文件可能让 git 运行程序："
    "在那里使用 git 之前，请先查看每个 .git 文件夹。",
)

SANDBOX_NOT_READY = Wording(
    "running.sandbox_not_ready",
    "The sandbox could not start: it was not ready after {seconds} s. "
    "Check whether a mounted drive has stopped answering.",
    "沙箱无法启动：{seconds} 秒后仍未就绪。请检查是否有挂载的磁盘没有响应。",
)
SANDBOX_PROGRAM_NOT_STARTED = Wording(
    "running.sandbox_program_not_started",
    "Could not start {program}: {reason}.",
    "无法启动 {program}：{reason}。",
)
GIT_SCRIPT_TIMED_OUT = Wording(
    "running.git_timed_out",
    "git had not finished in {folder} after {seconds} s.",
    "git 在 {folder} 里运行了 {seconds} 秒仍未结束。",
)
UNEXPECTED_SUPERVISOR_FAILURE = Wording(
    "running.unexpected_failure",
    "The supervisor failed ({cause}). {log} has the details.",
    "监管进程出错了（{cause}）。详情见 {log}。",
)
