"""Messages about a run option's value, and about options that contradict each other."""

from . import Wording

VALUE_NOT_TEXT = Wording(
    "option_values.value_not_text", "Write it as text, in quotes.", "请写成带引号的文本。"
)
VALUE_HAS_NUL = Wording(
    "option_values.value_has_nul",
    "A value holds a NUL byte. Remove it.",
    "值里有 NUL 字节。请删掉它。",
)
VALUE_IS_RELATIVE_PATH = Wording(
    "option_values.value_is_relative_path",
    "{value} is relative. Start it with / or ~/.",
    "{value} 是相对路径。请以 / 或 ~/ 开头。",
)
VALUE_IS_ZERO_TIME = Wording(
    "option_values.value_is_zero_time",
    "A time limit must be more than 0. Write 90s or 10m.",
    "时间上限必须大于 0。请写成 90s 或 10m。",
)
VALUE_NOT_SWITCH = Wording(
    "option_values.value_not_switch",
    "Write true or false, with no quotes.",
    "请写 true 或 false，不加引号。",
)
VALUE_NOT_COUNT = Wording(
    "option_values.value_not_count",
    "{value} is not a whole number, 0 or more.",
    "{value} 不是大于等于 0 的整数。",
)
VALUE_NOT_TOKENS = Wording(
    "option_values.value_not_tokens",
    "{value} is not a number of tokens. Write 50000, 500k or 2M.",
    "{value} 不是 token 数量。请写成 50000、500k 或 2M。",
)
VALUE_NOT_DOLLARS = Wording(
    "option_values.value_not_dollars",
    "{value} is not an amount of US dollars above 0. Write 5 or 0.50.",
    "{value} 不是大于 0 的美元金额。请写成 5 或 0.50。",
)
VALUE_NOT_DURATION = Wording(
    "option_values.value_not_duration",
    "{value} is not a length of time. Write 90s, 1h30m or 7d.",
    "{value} 不是时长。请写成 90s、1h30m 或 7d。",
)
VALUE_NOT_SIZE = Wording(
    "option_values.value_not_size",
    "{value} is not a size. Write 512M or 2G.",
    "{value} 不是容量。请写成 512M 或 2G。",
)
VALUE_NEEDS_UNIT = Wording(
    "option_values.value_needs_unit",
    "{value} needs a unit. Write 512M or 2G.",
    "{value} 缺少单位。请写成 512M 或 2G。",
)
VALUE_TOO_LARGE = Wording(
    "option_values.value_too_large",
    "{value} is too large. Give a smaller figure.",
    "{value} 太大了。请给一个小一些的数。",
)
VALUE_NOT_A_CHOICE = Wording(
    "option_values.value_not_a_choice", "Use one of: {names}.", "请从这些里选一个：{names}。"
)
HOSTS_NEED_NET_ALLOW = Wording(
    "option_values.hosts_need_net_allow",
    "",
    "",
    terminal=(
        "--allow-host needs --net allow, standard or public, not --net {net}.",
        "--allow-host 需要 --net allow、standard 或 public，而不是 --net {net}。",
    ),
    window=(
        "Allowed hosts need a network other than “None” and “Unrestricted”.",
        "填写了“允许的主机”时，“网络”不能选“断网”或“不限制”。",
    ),
    model="Allowed hosts have no use with the network setting {net}. Ask the user to change it.",
)
BUDGET_WITHOUT_GATEWAY = Wording(
    "option_values.budget_without_gateway",
    "A budget is kept by the gateway.",
    "预算由网关控制。",
    terminal=("Leave --no-gateway out.", "请去掉 --no-gateway。"),
    window=("Turn the gateway on.", "请打开网关。"),
    model="Ask the user to turn the gateway on.",
)
NO_GATEWAY_DROPS_BUDGET = Wording(
    "option_values.no_gateway_drops_budget",
    "",
    "",
    terminal=(
        "--no-gateway would drop the budget that the profile or the task has. Leave it out, or "
        "start a new task after `agent-box edit NAME --clear`.",
        "--no-gateway 会让配置或任务已有的预算失效。请去掉它，或在 `agent-box edit NAME --clear` "
        "之后新建任务。",
    ),
    window=(
        "Turning the gateway off would drop the budget that the profile or the task has. Leave "
        "it on, or start a new task from a profile with no budget.",
        "关闭网关会让配置或任务已有的预算失效。请保持开启，或用没有预算的配置新建任务。",
    ),
    model="Turning the gateway off would drop the budget that the profile or the task has. Leave "
    "it on, or start a new task from a profile with no budget.",
)
