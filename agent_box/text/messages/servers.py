"""The servers that a set-up starts, and ports that are forwarded."""

from . import Wording

SERVERS_STAY = Wording(
    "servers.stay",
    "What the set-up left running stays until the end: {names}.",
    "准备环境时启动的程序会一直运行到结束：{names}。",
)
SERVERS_CANNOT_STAY = Wording(
    "servers.cannot_stay",
    "What the set-up left running was stopped, because this system lets no two sandboxes share "
    "their files ({reason}). Start the server in the check's own command.",
    "准备环境时启动的程序已被停止，因为这个系统不允许两个沙箱共用文件（{reason}）。"
    "请在检查命令里启动该服务。",
)
SERVERS_ENDED_EARLY = Wording(
    "servers.ended_early",
    "What the set-up left running ended by itself before the work did.",
    "准备环境时启动的程序在工作结束之前就自己退出了。",
)
FILES_ARE_THE_SERVERS = Wording(
    "servers.files",
    "These belong to the set-up or its servers, so their changes are not the task's: {files}.",
    "这些文件属于准备环境的命令或它启动的服务，所以其改动不算任务的改动：{files}。",
)
PORTS_NOT_FORWARDED = Wording(
    "servers.ports_not_forwarded",
    "The program that forwards the sandbox's ports did not start. supervisor.log, in agent-box's "
    "home, has the cause.",
    "转发沙箱端口的程序没有启动。原因见 agent-box 主目录里的 supervisor.log。",
)
SERVERS_NOT_RESTARTED = Wording(
    "servers.not_restarted",
    "The set-up ran again to start its servers. The work goes on without them. {error}",
    "为了启动服务，重新运行了准备环境的命令。工作将在没有这些服务的情况下继续。{error}",
)
