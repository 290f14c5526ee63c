"""What the command line says of a batch."""

from . import Phrase

PROGRESS = Phrase(
    "{ended} of {count} jobs have ended, {running} run and {waiting} wait for a slot.",
    "共 {count} 个任务：{ended} 个已结束，{running} 个在运行，{waiting} 个在等待空位。",
)
JOB = Phrase("[{number}/{count}] {text}", "[{number}/{count}] {text}")
STARTED = Phrase("#{id} started: {title}", "#{id} 已开始：{title}")
JOB_HEADER = Phrase("JOB", "序号")
NOT_STARTED = Phrase("not started", "未开始")
REFUSED = Phrase("refused", "被拒绝")
