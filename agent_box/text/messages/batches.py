"""A batch's jobs, and why it ended early."""

from . import Wording

NO_JOBS = Wording(
    "batches.no_jobs",
    "There is no job. Write one prompt after another, with a line of --- between them.",
    "没有任何任务。请逐条写下提示词，中间用一行 --- 隔开。",
)
TOO_MANY_JOBS = Wording(
    "batches.too_many_jobs",
    "There are {count} jobs, and a batch takes at most {most}. Split it up.",
    "共有 {count} 个任务，而一批最多 {most} 个。请分成几批。",
)
NUL_IN_JOBS = Wording(
    "batches.nul_in_jobs",
    "Line {line} of the jobs has a NUL character. Save them as plain text in UTF-8.",
    "任务列表的第 {line} 行含有 NUL 字符。请存为 UTF-8 纯文本。",
)
FENCE_NEVER_CLOSED = Wording(
    "batches.fence_never_closed",
    "The block of code that begins on line {line} never ends, so a --- after it may be part of it. "
    "Close it with {fence}.",
    "第 {line} 行开始的代码块没有结束，所以它后面的 --- 可能属于它。请用 {fence} 结束它。",
)
FILE_UNREADABLE = Wording(
    "batches.file_unreadable", "{path} cannot be read: {reason}.", "无法读取 {path}：{reason}。"
)
FILE_TOO_LARGE = Wording(
    "batches.file_too_large",
    "{path} is larger than {mebibytes} MiB. Split it up.",
    "{path} 超过了 {mebibytes} MiB。请分成几批。",
)
FILE_NOT_UTF8 = Wording(
    "batches.file_not_utf8",
    "{path} is not UTF-8 (on line {line}). Save it as UTF-8.",
    "{path} 不是 UTF-8（第 {line} 行）。请存为 UTF-8。",
)
STOPPED = Wording("batches.stopped", "The batch was stopped.", "这一批任务已停止。")
ENDED_FROM_OUTSIDE = Wording(
    "batches.ended_from_outside",
    "The batch ended, because every worker was stopped or the supervisor was restarted.",
    "这一批任务已结束，因为所有执行都被停止了，或监管进程重启了。",
)
ENDED_WITH_SUPERVISOR = Wording(
    "batches.ended_with_supervisor",
    "The batch ended, because the supervisor did.",
    "这一批任务已结束，因为监管进程退出了。",
)
