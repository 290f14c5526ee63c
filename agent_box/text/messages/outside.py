"""Messages about what a command missed in the sandbox, and the user has outside it.

MCP gets only `named`, which the worker printed itself. Where a link leads is for the user alone.
"""

from . import Wording

PATH_IS_OUTSIDE = Wording(
    "outside.path_is_outside",
    "A command failed on {named}, which the sandbox does not show.",
    "有命令因 {named} 而失败，沙箱里看不到它。",
    terminal=("To admit it, add --ro {quoted}", "如要放行，请加上 --ro {quoted}"),
    window=(
        "To admit it, add {path} to ro in the profile's profile.toml.",
        "如要放行，请把 {path} 加入该配置 profile.toml 的 ro。",
    ),
    model="If the task needs it, ask the user to let the profile read it.",
)
LINK_LEADS_OUTSIDE = Wording(
    "outside.link_leads_outside",
    "A command failed on {named}, because a link leads to a place that the sandbox does not show.",
    "有命令因 {named} 而失败，因为链接指向沙箱里看不到的位置。",
    terminal=("To admit it, add --ro {quoted}", "如要放行，请加上 --ro {quoted}"),
    window=(
        "To admit it, add {path} to ro in the profile's profile.toml.",
        "如要放行，请把 {path} 加入该配置 profile.toml 的 ro。",
    ),
    model="If the task needs it, ask the user to let the profile read the link's target.",
)
SOCKET_IS_OUTSIDE = Wording(
    "outside.socket_is_outside",
    "A command failed on the socket {named}, which the sandbox does not show. A worker that is "
    "given it can do all that its server lets you do.",
    "有命令因套接字 {named} 而失败，沙箱里看不到它。放行后，该服务允许你做的事，沙箱里都能做。",
    terminal=("To admit it, add --ro {quoted}", "如要放行，请加上 --ro {quoted}"),
    window=(
        "To admit it, add {path} to ro in the profile's profile.toml.",
        "如要放行，请把 {path} 加入该配置 profile.toml 的 ro。",
    ),
    model="If the task needs it, ask the user to let the profile reach it.",
)
PORT_IS_OUTSIDE = Wording(
    "outside.port_is_outside",
    "A command failed on port {port} of localhost, which is the sandbox's own, so it did not reach "
    "the service that listens there on this machine. {how}",
    "有命令因 localhost 的端口 {port} 而失败：沙箱有自己的 localhost，"
    "所以没有连到本机上监听该端口的服务。{how}",
)
REST_IS_READ_ONLY = Wording(
    "outside.rest_is_read_only",
    "A command could not write outside {folder}, where the task began. If it must build or install "
    "for the whole project, start the task in {top}.",
    "有命令无法写入任务起点 {folder} 之外的地方。"
    "如果它要为整个项目构建或安装，请在 {top} 启动任务。",
)
