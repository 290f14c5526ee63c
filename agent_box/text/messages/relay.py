"""Messages about a relay command, such as ssh. They name its program, but never its arguments."""

from . import Wording

RELAY_UNREADABLE = Wording(
    "relay.unreadable",
    "Could not read the relay command: {reason}.",
    "无法解析中继命令：{reason}。",
)
RELAY_EMPTY = Wording(
    "relay.empty",
    "The relay command is empty. Try 'ssh HOST agent-box relay'.",
    "中继命令是空的。可以试试 'ssh HOST agent-box relay'。",
)
RELAY_NOT_STARTED = Wording(
    "relay.not_started",
    "Could not start the relay command ({program}): {reason}.",
    "无法启动中继命令（{program}）：{reason}。",
    terminal=("Check --via and AGENT_BOX_VIA.", "请检查 --via 和 AGENT_BOX_VIA。"),
    window=("Check the relay command.", "请检查中继命令。"),
    model="Ask the user to check the relay command.",
)
RELAY_NOT_EXECUTABLE = Wording("relay.not_executable", "not an executable file", "不是可执行文件")
RELAY_NOT_FOUND = Wording("relay.not_found", "no such program", "没有这个程序")
RELAY_PRINTED_TEXT = Wording(
    "relay.printed_text",
    "The relay command ({program}) printed {text} in place of the supervisor's answer. It must run "
    "'agent-box relay', with no terminal. If that text is a shell's banner, make the start-up file "
    "print it only in interactive shells.",
    "中继命令（{program}）输出了 {text}，而不是监管进程的回答。它必须在没有终端的情况下运行 "
    "'agent-box relay'。如果那是 shell 的欢迎语，请让启动文件只在交互式 shell 里输出它。",
)
RELAY_EMPTY_LINE = Wording("relay.empty_line", "an empty line", "一个空行")
RELAY_NO_ANSWER = Wording(
    "relay.no_answer",
    "The relay command ({program}) did not answer within {seconds} seconds. "
    "Run it by hand to see what it waits for, such as a password.",
    "中继命令（{program}）在 {seconds} 秒内没有应答。请手动运行它，看看它在等什么，比如密码。",
)
RELAY_KILLED = Wording(
    "relay.killed",
    "The relay command ({program}) was killed by signal {signal}, "
    "so the supervisor cannot be reached.",
    "中继命令（{program}）被信号 {signal} 终止，所以连不上监管进程。",
)
RELAY_EXITED = Wording(
    "relay.exited",
    "The relay command ({program}) exited with {exit_code}, so the supervisor cannot be reached.",
    "中继命令（{program}）以退出码 {exit_code} 结束，所以连不上监管进程。",
)
RELAY_CLOSED_OUTPUT = Wording(
    "relay.closed_output",
    "The relay command ({program}) closed its output.",
    "中继命令（{program}）关闭了它的输出。",
)
RELAY_SAID = Wording("relay.said", "It said: {output}", "它的输出是：{output}")
RELAY_NEEDS_FULL_PATH = Wording(
    "relay.needs_full_path",
    "Give the full path of agent-box on the other side.",
    "请写出另一端 agent-box 的完整路径。",
)
