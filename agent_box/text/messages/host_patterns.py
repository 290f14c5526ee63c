"""Messages about a host or an endpoint that is written wrongly."""

from . import Wording

BAD_HOST_PATTERN = Wording(
    "host_patterns.bad_host_pattern",
    "{pattern} cannot be an allowed host. {advice}",
    "{pattern} 不能作为允许的主机。{advice}",
)
HOW_TO_ADMIT_EVERY_HOST = Wording(
    "host_patterns.how_to_admit_every_host",
    "",
    "",
    terminal=(
        "To admit every public host, use --net public.",
        "要放行所有公网主机，请用 --net public。",
    ),
    window=(
        "To admit every public host, set the network to “Every public address”.",
        "要放行所有公网主机，请把“网络”设为“所有公网地址”。",
    ),
    model="Only the user can admit every host.",
)
GIVE_HOST_ALONE = Wording(
    "host_patterns.give_host_alone",
    "Give the host alone, with no scheme or path.",
    "请只写主机名，不带协议和路径。",
)
HOST_PATTERN_FORMS = Wording(
    "host_patterns.host_pattern_forms",
    "Give one of example.com, *.example.com, 10.0.0.5 or [::1], with an optional :PORT.",
    "请写成 example.com、*.example.com、10.0.0.5 或 [::1]，后面可以加 :端口。",
)
NO_SUCH_HOST_PRESET = Wording(
    "host_patterns.no_such_host_preset",
    "There is no preset {pattern}. Use one of: {known}.",
    "没有 {pattern} 这个预设。可用的有：{known}。",
)
ENDPOINT_NOT_BASE_URL = Wording(
    "host_patterns.endpoint_not_base_url",
    "An endpoint is a base URL such as https://api.example.com/v1, with no login, query or space.",
    "接口地址应是 https://api.example.com/v1 这样的基础 URL，不含登录信息、查询参数和空格。",
)
