"""What every front end says about workers and tasks."""

from . import Phrase

STATES = {
    "running": Phrase("running", "运行中"),
    "quiet": Phrase("quiet", "暂无动静"),
    "done": Phrase("done", "已完成"),
    "failed": Phrase("failed", "失败"),
    "cancelled": Phrase("cancelled", "已停止"),
    "timed_out": Phrase("timed out", "已超时"),
    "interrupted": Phrase("interrupted", "已中断"),
}
QUIET_FOR = Phrase("quiet for {duration}", "已有 {duration} 没动静")
COMMAND = Phrase("command", "命令")
UNKNOWN = Phrase("unknown", "未知")

OFFERS = {
    "stop": Phrase("Stop {agent}", "停止 {agent}"),
    "done": Phrase("Done", "办完了"),
    "drop": Phrase("Drop", "放下"),
    "continue": Phrase("Continue", "接着办"),
    "add": Phrase("Add requirement", "说点要求"),
}

STILL_RUNNING = Phrase(
    "{agent} #{id} is still running. Unless it is stopped, it will finish on your quota "
    "with nobody to receive the report.",
    "{agent} #{id} 还在运行。不停止的话，它会用你的额度做完，却没有人接收报告。",
)
ANSWERS = {
    "stop": Phrase("Stop it and close", "停止并关闭"),
    "leave": Phrase("Close and leave it running", "关闭，让它继续运行"),
    "back": Phrase("Go back", "返回"),
}

CLOSED_AS = {"done": Phrase("done", "办完了"), "dropped": Phrase("dropped", "放下了")}
HISTORY = {
    "started": Phrase("#{worker} started: {detail}", "#{worker} 已开始：{detail}"),
    "ended": Phrase("#{worker} ended: {detail}", "#{worker} 已结束：{detail}"),
    "stopped": Phrase(
        "#{worker} was stopped; no process is left", "#{worker} 已停止，没有残留进程"
    ),
    "stop_failed": Phrase("Could not stop #{worker}: {detail}", "未能停止 #{worker}：{detail}"),
    "closed": Phrase("Closed: {detail}", "已关闭：{detail}"),
    "reopened": Phrase("Reopened", "已重新打开"),
    "opened": Phrase("Taken over by hand, as session #{worker}", "已亲手接管，会话 #{worker}"),
    "applied": Phrase("Changes applied to {detail}", "改动已应用到 {detail}"),
    "landed": Phrase("Landed on {detail}", "已合入 {detail}"),
    "branched": Phrase("Changes put on the branch {detail}", "改动已放到分支 {detail}"),
    "undone": Phrase("Changes taken out of {detail}", "改动已从 {detail} 撤销"),
    "rewound": Phrase("Rewound to where #{worker} left it", "已回退到 #{worker} 结束时"),
    "rolled_back": Phrase(
        "A write to {detail} was cut short, and rolled back", "对 {detail} 的写入被打断，已回滚"
    ),
}
ASKED_BY = Phrase("{line} (asked by {by})", "{line}（由 {by} 发起）")
STOP_UNANSWERED = Phrase(
    "No answer to stopping #{id}: the supervisor could not be reached, "
    "or the worker had already ended.",
    "停止 #{id} 的请求没有回音：可能连不上监管进程，也可能它已经结束。",
)

MODES = {"新会话": Phrase("new", "新会话"), "继续上次": Phrase("continued", "继续上次")}
