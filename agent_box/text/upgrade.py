"""What a client says when the supervisor is of an older version."""

from . import Phrase

OLDER = Phrase(
    "The supervisor is version {theirs}, older than this client ({ours}), and lacks what is new.",
    "监管进程的版本是 {theirs}，比这个客户端（{ours}）旧，没有新增的功能。",
)
WHEN_IDLE = Phrase(
    "The first command after its workers have ended replaces it.",
    "等正在运行的任务结束后，下一条命令会替换它。",
)
CAME_BACK = Phrase(
    "An older installation started it again. Close that, then run `agent-box shutdown --if-idle`.",
    "旧的安装又启动了它。请先关闭旧程序，再运行 `agent-box shutdown --if-idle`。",
)
SERVICE = Phrase(
    "The service runs an older installation. `agent-box service install` moves it to this one.",
    "服务运行的是旧的安装。`agent-box service install` 可以换成现在这个。",
)
REMOTE = Phrase(
    "Upgrade agent-box where it runs; it is then replaced once no worker is running.",
    "请在它所在的机器上升级 agent-box；没有任务运行时它就会被替换。",
)
