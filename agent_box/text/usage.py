"""What is said of tokens, budgets and usage limits."""

from . import Phrase

KEYS = {
    "profile": Phrase("PROFILE", "配置"),
    "project": Phrase("PROJECT", "项目"),
    "day": Phrase("DAY", "日期"),
    "model": Phrase("MODEL", "模型"),
}
HEADERS = (
    Phrase("WORKERS", "执行次数"),
    Phrase("UNKNOWN", "用量未知"),
    Phrase("IN", "输入"),
    Phrase("OUT", "输出"),
    Phrase("COST", "费用"),
)
NOTHING = Phrase("No agent has run in that time.", "这段时间没有运行过智能体。")
AT_LEAST = Phrase(
    "≥ marks a sum that lacks some workers or replies, which gave no figure.",
    "≥ 表示该合计缺少部分没有给出数字的执行或回复。",
)
CACHED = Phrase("{count} cached", "其中缓存 {count}")
BUDGET = Phrase("{percent}% of budget", "已用预算的 {percent}%")
SOURCES = {
    "gateway": Phrase("measured", "实测"),
    "incomplete": Phrase("measured, incomplete", "实测，不完整"),
    "agent": Phrase("as the agent reports", "据执行者报告"),
}
MODEL_LINE = Phrase("{model}, requests: {requests}", "{model}，{requests} 次请求")
RESETS_AT = Phrase("The usage limit resets at {time}.", "用量额度将于 {time} 恢复。")
