"""Messages about what a worker spends, and about the provider's usage limit."""

from . import Wording

FIGURES_ARE_LOWER_BOUNDS = Wording(
    "quota.lower_bounds",
    "A reply was cut short or gave no usage, so the figures are lower bounds.",
    "有回复被截断或没有给出用量，所以这些数字只是下限。",
)
BUDGET_USES_ESTIMATES = Wording(
    "quota.budget_uses_estimates",
    "Such replies count against the budget by an estimate from their size.",
    "这类回复按其大小估算后计入预算。",
)
BUDGET_OVERRUN = Wording(
    "quota.budget_overrun",
    "The budget was passed by a request that had started before it was spent.",
    "一个在预算用完前发出的请求使总量超出了预算。",
)
PROVIDER_ASKS_TO_WAIT = Wording(
    "quota.provider_asks_to_wait",
    "The provider asks for a wait until {time}.",
    "服务商要求等到 {time}。",
)
WAITING_FOR_LIMIT_RESET = Wording(
    "quota.waiting",
    "Waiting for the usage limit to reset, at {time}.",
    "正在等待用量额度于 {time} 恢复。",
)
LIMIT_RESETS_TOO_LATE = Wording(
    "quota.resets_too_late",
    "It reached a usage limit that resets at {time}, after its own time limit.",
    "遇到了用量限制，要到 {time} 才恢复，已超出它的时间上限。",
    terminal=(
        "Go on then with `agent-box continue {id}`.",
        "届时请用 `agent-box continue {id}` 接着办。",
    ),
    window=("Continue the task then.", "届时请接着办。"),
    model="Go on then with delegate_continue.",
)
LIMIT_RESET_TIME_UNKNOWN = Wording(
    "quota.reset_time_unknown",
    "Nothing said when the limit resets, so the worker could not wait for that.",
    "不知道用量额度何时恢复，所以无法等待。",
)
