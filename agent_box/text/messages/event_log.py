"""Notices that stand in a worker's log for events that it lacks."""

from . import Wording

LOG_CUT_AT_SIZE_LIMIT = Wording(
    "event_log.cut_at_size_limit",
    "The log is cut here: it reached max_log_bytes.",
    "日志在这里被截断：已达到 max_log_bytes。",
)
LOG_CUT_BY_FULL_DISK = Wording(
    "event_log.cut_by_full_disk",
    "The log is cut here: the disk is full.",
    "日志在这里被截断：磁盘已满。",
)
LOG_DAMAGED = Wording(
    "event_log.damaged",
    "The stored log is damaged here, and at least one event is lost.",
    "保存的日志在这里损坏了，至少丢失了一条事件。",
)
OUTPUT_MISSED = Wording(
    "event_log.output_missed",
    "Some output was missed: it came after the log was cut.",
    "有部分输出没有收到：它们是在日志被截断之后产生的。",
)
LOG_NO_LONGER_STORED = Wording(
    "event_log.no_longer_stored", "The log is no longer stored.", "日志已不再保存。"
)
EVENT_LEFT_OUT = Wording(
    "event_log.event_left_out",
    "One {kind} event was left out: it is too long, or not valid text.",
    "略去了一条 {kind} 事件：它太长，或者不是有效的文本。",
)
AGENT_LINE_CUT = Wording(
    "event_log.line_cut",
    "A line over {mib} MiB was cut: {start}…",
    "一行超过 {mib} MiB 的输出被截断：{start}…",
)
