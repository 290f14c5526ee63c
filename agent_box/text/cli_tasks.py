"""What the command line says of checks, of the list of tasks, and of going back into a task."""

from . import Phrase

CHECK_LINE = Phrase("{verdict}: {command}", "{verdict}：{command}")
CHECK_OFFER = Phrase(
    "This work is not checked. To check every task here, put this in .agent-box.toml: {line}",
    "这项工作未经检查。要检查这里的每个任务，请在 .agent-box.toml 里写上：{line}",
)
WITH_EXIT_CODE = Phrase("{text} (exit code {code})", "{text}（退出码 {code}）")
FOLDED = Phrase("… {count} more lines", "… 另有 {count} 行")
FULL_HINT = Phrase(
    "`agent-box logs {id} --full` shows what is folded.",
    "`agent-box logs {id} --full` 可显示折叠的内容。",
)

HEADERS = {
    "age": Phrase("AGE", "距今"),
    "project": Phrase("PROJECT", "项目"),
    "check": Phrase("CHECK", "检查"),
    "lines": Phrase("LINES", "改动"),
    "cost": Phrase("COST", "费用"),
    "applied": Phrase("APPLIED", "已应用"),
}
NEXT_HINT = Phrase(
    "Type what is under NEXT, as in `agent-box {command}`.",
    "“下一步”一栏是命令，例如 `agent-box {command}`。",
)
NEXT_STEPS = {
    "watch": Phrase("follow it", "跟着看"),
    "stop": Phrase("stop it", "停止"),
    "logs": Phrase("read its output", "查看输出"),
    "diff": Phrase("read the changes", "查看改动"),
    "check": Phrase("judge the files as they are now", "检查文件现在的样子"),
    "continue": Phrase("have the agent go on; add what to tell it", "让智能体接着办，可附上要求"),
    "apply": Phrase("bring them into your folder", "把改动应用到你的目录"),
    "land": Phrase("commit them to your branch", "把改动提交到你的分支"),
    "done": Phrase("close the task", "关闭任务"),
}
NO_MATCH = Phrase("No task matches.", "没有符合条件的任务。")
LEFT_OPEN = Phrase(
    "Left open, because they did not end well or hold unapplied work: {ids}. "
    "`agent-box done {id}` or `agent-box drop {id}` closes one.",
    "以下任务没有顺利结束或改动尚未应用，仍未关闭：{ids}。"
    "可用 `agent-box done {id}` 或 `agent-box drop {id}` 关闭。",
)
OPEN_IN_TERMINAL = Phrase(
    "Task #{id} was not closed, because it is open in a terminal, as session #{session}. Leave "
    "the agent there, or end the session with `agent-box cancel {session}`, and then try again.",
    "任务 #{id} 正在终端里打开着（会话 #{session}），所以没有关闭。"
    "请在那里退出智能体，或用 `agent-box cancel {session}` 结束该会话，然后再试。",
)

OFFERS = {
    "check": Phrase("Run the check", "运行检查"),
    "land": Phrase("Commit them", "提交改动"),
    "exec": Phrase("Try a command there", "在那里试个命令"),
    "shell": Phrase("Open a shell there", "在那里打开 shell"),
    "review": Phrase("Comment on lines", "逐行评论"),
    "preview": Phrase("See it running", "运行起来看看"),
    "rewind": Phrase("Back to its first run", "回到第一次执行"),
    "open": Phrase("Take over by hand", "亲手接管"),
    "reopen": Phrase("Reopen", "重新打开"),
}
COMMAND = Phrase("COMMAND", "命令")
REOPENED = Phrase("Task #{id} is open again.", "任务 #{id} 已重新打开。")
OPEN_ALREADY = Phrase("Task #{id} is open already.", "任务 #{id} 本来就没有关闭。")

PROMPT_NOT_COMMAND = Phrase(
    "This goes to the agent as a prompt, on your quota. To run it as a command: {command}",
    "这会作为提示词发给执行者，消耗你的额度。要把它当作命令运行：{command}",
)
SEND_PROMPT = Phrase("Send it as a prompt? [y/N]", "作为提示词发送？[y/N]")
NOT_SENT = Phrase("Nothing was sent.", "没有发送任何内容。")
TAKING_OVER = Phrase(
    "Opening the conversation of task #{id}. No worker can start on it until you leave.",
    "正在打开任务 #{id} 的对话。在你退出之前，这个任务不能启动新的执行。",
)
