"""Messages about the hosts that are admitted for a project."""

from . import Wording

LOCALHOST_NEEDS_PORT = Wording(
    "project_hosts.localhost_needs_port",
    "A worker's {host} is its own. Name the one port of yours that it may reach, as in "
    "127.0.0.1:5432.",
    "任务有自己的 {host}。请写明允许它访问你的哪个端口，例如 127.0.0.1:5432。",
)
LIST_UNREADABLE = Wording(
    "project_hosts.list_unreadable",
    "The project's allowed hosts in {path} cannot be read: {reason}.",
    "无法读取 {path} 里这个项目允许的主机：{reason}。",
)
LIST_TOO_LONG = Wording(
    "project_hosts.list_too_long",
    "A project can have at most {most} allowed hosts. A pattern such as *.example.com covers many.",
    "一个项目最多有 {most} 个允许的主机。*.example.com 这样的写法可以涵盖多个。",
)
PROJECT_OR_TASK = Wording(
    "project_hosts.project_or_task",
    "Name either a project's folder or a task.",
    "请指定项目文件夹或任务，二者选一。",
)
SCRATCH_HAS_NO_PROJECT = Wording(
    "project_hosts.scratch_has_no_project",
    "Task #{task} works in an empty folder, so it has no project to admit hosts for.",
    "任务 #{task} 在空白临时文件夹里工作，没有可以放行主机的项目。",
    terminal=("Give its next worker --allow-host.", "请在下次运行时加上 --allow-host。"),
    window=(
        "Add them to the allowed hosts of its follow-up.",
        "请在追加要求时把它们填入“允许的主机”。",
    ),
    model="Ask the user to add them to the allowed hosts.",
)
NOT_LISTED = Wording(
    "project_hosts.not_listed",
    "The project's list does not have {hosts}, so that was not removed.",
    "项目的列表里没有 {hosts}，所以没有移除。",
)
WORKER_HAS_OWN_LIST = Wording(
    "project_hosts.worker_has_own_list",
    "This changes nothing for #{id}, which reaches only the hosts that it was started with.",
    "这对 #{id} 没有影响：它只能访问启动时给定的主机。",
    terminal=(
        "It has --net {net}. Give its next worker --allow-host, or --net standard.",
        "它使用 --net {net}。请在下次运行时加上 --allow-host 或 --net standard。",
    ),
    window=(
        "Add the hosts to the allowed hosts of its follow-up.",
        "请在追加要求时把主机填入“允许的主机”。",
    ),
    model="Ask the user to add the hosts to the allowed hosts of its follow-up.",
)
WORKER_IS_UNRESTRICTED = Wording(
    "project_hosts.worker_is_unrestricted",
    "This changes nothing for #{id}, which reaches all that this machine does.",
    "这对 #{id} 没有影响：本机能访问的它都能访问。",
)
WORKER_DID_NOT_ANSWER = Wording(
    "project_hosts.worker_did_not_answer",
    "The list is saved, but the network of #{id} has not taken it yet. Its next step will.",
    "列表已保存，但 #{id} 的网络还没有采用它，下一步会采用。",
)
