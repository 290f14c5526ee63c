"""A shell in a task, and a preview of one."""

from . import Wording

SHELL_WOULD_INTERFERE = Wording(
    "shell.would_interfere", "A shell would get in its way.", "这时打开 shell 会干扰它。"
)
TERMINAL_NOT_HANDED_OVER = Wording(
    "shell.terminal_not_handed_over",
    "The shell's terminal could not be passed to the client: {reason}.",
    "无法把 shell 的终端交给客户端：{reason}。",
)
STARTING_SERVERS = Wording(
    "shell.starting_servers",
    "Starting the set-up's servers: {command}",
    "正在启动准备环境时的服务：{command}",
)
SERVERS_DID_NOT_START = Wording(
    "shell.servers_did_not_start",
    "The set-up failed with exit code {exit_code}, so its servers are not running.",
    "准备环境失败（退出码 {exit_code}），所以它的服务没有运行。",
)
ADMITTED_AT_NEXT_START = Wording(
    "shell.admitted_at_next_start",
    "{blocked}\nA shell or a preview must be started again to get a new host.",
    "{blocked}\n要让新放行的主机生效，需要重新启动 shell 或预览。",
)
PREVIEW_NEEDS_COMMAND = Wording(
    "shell.preview_needs_command",
    "The project names no command that starts its server. To name one, put a line such as "
    'preview = "npm run dev" into {file}.',
    '项目没有指定启动服务的命令。可以在 {file} 里加一行，例如 preview = "npm run dev"。',
    terminal=(
        "Or give it now: agent-box preview {id} -- npm run dev",
        "也可以现在给出：agent-box preview {id} -- npm run dev",
    ),
    window=("Or enter it here.", "也可以在这里输入。"),
    model="Ask the user to add it.",
)
PREVIEW_NEEDS_COPY = Wording(
    "shell.preview_needs_copy",
    "Task #{id} has no recorded files to make a preview from.",
    "任务 #{id} 没有记录下来的文件，无法生成预览。",
    terminal=(
        "Start the server in `agent-box shell {id}`, which publishes its port too.",
        "请在 `agent-box shell {id}` 里启动服务，它的端口同样会发布出来。",
    ),
    window=("Start the server in its shell.", "请在它的 shell 里启动服务。"),
    model="Ask the user to start the server.",
)
SHUTDOWN_WOULD_END_SESSIONS = Wording(
    "shell.shutdown_would_end_sessions",
    "A shutdown would end the shell or preview that is open as session #{id}.",
    "关闭监管进程会结束正在进行的 shell 或预览（会话 #{id}）。",
)
