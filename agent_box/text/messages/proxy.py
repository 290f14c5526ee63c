"""Messages of the proxy, which lets a sandbox reach the allowed hosts."""

from typing import Any

from . import Wording

_ADMIT_BY_NAME: dict[str, Any] = {
    "terminal": (
        "To admit it, add --allow-host {quoted}",
        "如要放行，请加上 --allow-host {quoted}",
    ),
    "window": (
        "To admit it, add {pattern} to the allowed hosts.",
        "如要放行，请把 {pattern} 加入“允许的主机”。",
    ),
    "model": "If the task needs it, ask the user to add {pattern} to the allowed hosts.",
}

HOST_BLOCKED = Wording(
    "proxy.host_blocked",
    "Blocked {target}.",
    "已拦截 {target}。",
    **_ADMIT_BY_NAME,
)
PRIVATE_ADDRESS_BLOCKED = Wording(
    "proxy.private_address_blocked",
    "Blocked {target}, which resolves to a local or private address.",
    "已拦截 {target}，它解析到本机或私有地址。",
    terminal=(
        "To admit it, also add --allow-host {quoted}",
        "如要放行，请再加上 --allow-host {quoted}",
    ),
    window=(
        "To admit it, also add {pattern} to the allowed hosts.",
        "如要放行，请再把 {pattern} 加入“允许的主机”。",
    ),
    model="If the task needs it, ask the user to also add {pattern} to the allowed hosts.",
)
UPLOAD_BLOCKED = Wording(
    "proxy.upload_blocked",
    "Blocked a request to {target} that does not only read.",
    "已拦截发往 {target} 的非只读请求。",
    **_ADMIT_BY_NAME,
)
CERTIFICATE_NOT_ACCEPTED = Wording(
    "proxy.certificate_not_accepted",
    "A program did not accept the certificate with which agent-box checks that {target} is only "
    "read. A host that is admitted by name keeps its own certificate.",
    "有程序不接受 agent-box 为检查 {target} 只读访问而使用的证书。"
    "按名字放行的主机会使用它自己的证书。",
    **_ADMIT_BY_NAME,
)
PORT_IS_THE_WORKERS = Wording(
    "proxy.port_is_the_workers",
    "The worker listens on {target} itself, so it cannot reach yours until its next step.",
    "任务自己正在监听 {target}，所以在下一步之前无法访问你的这个端口。",
)
TOO_MANY_HOSTS_BLOCKED = Wording(
    "proxy.too_many_hosts_blocked",
    "{count} hosts were blocked. Any more will not be listed.",
    "已拦截 {count} 个主机，之后的不再列出。",
)
PROXY_CANNOT_LISTEN = Wording(
    "proxy.proxy_cannot_listen",
    "The worker's private network could not be set up: {reason}.",
    "无法建立任务的私有网络：{reason}。",
    terminal=(
        "Try again. If it fails again, --net none --no-gateway needs no network, and --net host "
        "gives the worker all that this machine reaches, your localhost too.",
        "请重试。如果仍然失败，--net none --no-gateway 不需要网络；"
        "--net host 则让任务访问本机能访问的一切，包括你的 localhost。",
    ),
    window=(
        "Try again. If it fails again, setting Network to Unrestricted gives the worker all that "
        "this machine reaches, your localhost too.",
        "请重试。如果仍然失败，把“网络”设为“不限制”可让任务访问本机能访问的一切，"
        "包括你的 localhost。",
    ),
    model="Try again. If it fails again, tell the user.",
)
USER_PROXY_UNUSABLE = Wording(
    "proxy.user_proxy_unusable",
    "A worker's private network cannot go through the proxy in {variable}, which is not an "
    "http://, https:// or socks5:// URL.",
    "{variable} 里的代理不是 http://、https:// 或 socks5:// 地址，任务的私有网络无法经由它连接。",
    terminal=(
        "Set http_proxy and https_proxy to an HTTP proxy, or use --net host --no-gateway.",
        "请把 http_proxy 和 https_proxy 设为 HTTP 代理，或改用 --net host --no-gateway。",
    ),
    window=(
        "Set http_proxy and https_proxy to an HTTP proxy, or turn the gateway off and set "
        "Network to Unrestricted.",
        "请把 http_proxy 和 https_proxy 设为 HTTP 代理，或关闭网关并把“网络”设为“不限制”。",
    ),
    model="Ask the user to set http_proxy and https_proxy to an HTTP proxy.",
)
