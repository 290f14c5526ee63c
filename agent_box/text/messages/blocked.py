"""What a worker's network refused, and how the user can admit it."""

from . import Wording

RESULT = Wording("blocked.result", "{sentences}", "{sentences}")
HOSTS = Wording("blocked.hosts", "Blocked {targets}.", "已拦截 {targets}。")
PRIVATE_ADDRESSES = Wording(
    "blocked.private_addresses",
    "Blocked {targets} for resolving to a local or private address.",
    "已拦截 {targets}，因为解析到本机或私有地址。",
)
UPLOADS = Wording(
    "blocked.uploads",
    "Refused an upload to {targets}, where a worker may only read.",
    "已拒绝向 {targets} 上传，任务在那里只能读取。",
)
CERTIFICATES = Wording(
    "blocked.certificates",
    "A program did not accept the certificate with which agent-box keeps {targets} read-only. "
    "A host that is admitted by name keeps its own certificate.",
    "有程序不接受 agent-box 为使 {targets} 只读而使用的证书。按名字放行的主机会使用它自己的证书。",
)
MORE = Wording("blocked.more", "{count} more are not named here.", "另有 {count} 个没有列出。")
ADMITTED_SINCE = Wording(
    "blocked.admitted_since", "Admitted since: {hosts}.", "现已放行：{hosts}。"
)
ADMIT_FOR_PROJECT = Wording(
    "blocked.admit_for_project",
    "",
    "",
    terminal=(
        "To admit that, run in {project}: agent-box allow {words}",
        "如要放行，请在 {project} 里运行：agent-box allow {words}",
    ),
    window=(
        "To admit that, add {hosts} to the project's allowed hosts.",
        "如要放行，请把 {hosts} 加入项目允许的主机。",
    ),
    model="If the task needs that, ask the user to add {hosts} to the project's allowed hosts.",
)
ADMIT_FOR_WORKER = Wording(
    "blocked.admit_for_worker",
    "",
    "",
    terminal=("To admit that, add {flags}", "如要放行，请加上 {flags}"),
    window=(
        "To admit that, add {hosts} to the allowed hosts of the task or its profile.",
        "如要放行，请把 {hosts} 加入任务或配置的“允许的主机”。",
    ),
    model="If the task needs that, ask the user to add {hosts} to the profile's allowed hosts.",
)
