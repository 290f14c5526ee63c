"""What the command line says in a task's shell and its preview."""

from . import Phrase

ENTERING = Phrase(
    "This is a shell in the sandbox of task #{id}. What you change becomes part of the task. "
    "Type `exit` to leave.",
    "这是任务 #{id} 沙箱里的 shell。你的改动会成为任务的一部分。输入 `exit` 退出。",
)
NEEDS_TERMINAL = Phrase(
    "A shell needs a terminal. To run a command without one: agent-box exec {id} -- CMD",
    "shell 需要终端。没有终端时可以这样运行命令：agent-box exec {id} -- CMD",
)
EXEC_HAS_NO_TERMINAL = Phrase(
    "`exec` gives a command no terminal and no input, so {shell} would end at once. For a shell "
    "in the task: agent-box shell {id}",
    "`exec` 不给命令提供终端和输入，所以 {shell} 会立即退出。"
    "要在任务里使用 shell：agent-box shell {id}",
)
PREVIEWING = Phrase(
    "Previewing task #{id} on a throwaway copy. Ctrl-C ends it.",
    "正在用一次性副本预览任务 #{id}。按 Ctrl-C 结束。",
)
PORT_PUBLISHED = Phrase("Open {url}", "请打开 {url}")
PORT_MOVED = Phrase(
    "Open {url} (port {port} is taken on this machine)",
    "请打开 {url}（本机的 {port} 端口已被占用）",
)
PORT_OF_SETUP = Phrase(
    "The set-up's port {port} is at localhost:{host_port}.",
    "准备环境时启动的服务端口 {port} 在 localhost:{host_port}。",
)
STOPPED = Phrase("It was stopped from outside.", "它被从外部停止了。")
SUPERVISOR_LOST = Phrase(
    "The link to the supervisor was lost, which ends every process of this session.",
    "与监管进程的连接已断开，这个会话的所有进程都随之结束。",
)
