"""Why a host that is admitted did not serve a worker."""

from . import Wording

HOST_UNREACHABLE = Wording(
    "network.host_unreachable",
    "{target} is admitted, but could not be reached: {reason}.",
    "{target} 已放行，但无法连接：{reason}。",
)
REGISTRY_WANTS_TOKEN = Wording(
    "network.registry_wants_token",
    "The registry {target} asked for a login. agent-box found none for that address in your own "
    "npm, Yarn, pip or uv settings or in ~/.netrc, and it reads no token from a project's files.",
    "软件源 {target} 要求登录。agent-box 在你自己的 npm、Yarn、pip、uv 设置和 ~/.netrc 里"
    "没有找到该地址的凭据，也不会从项目文件里读取令牌。",
)
REGISTRY_REFUSED_TOKEN = Wording(
    "network.registry_refused_token",
    "The registry {target} did not accept the token in your settings. Log in to it again.",
    "软件源 {target} 不接受你设置里的令牌。请重新登录该软件源。",
)
