"""What the command line says of reviews in an editor, and of attachments."""

from . import Phrase

# Both of these must have five lines or more: see `sheet_of`.
SHEET_HEAD = Phrase(
    "# Review of task #{task}.\n"
    "# Type each comment on new lines, right below the line that it is about.\n"
    "# What you type above the first file or below the last is about the whole task.\n"
    "# Save and quit to send. With nothing typed, nothing is sent.\n"
    "#",
    "# 评审任务 #{task}。\n"
    "# 请在要批注的那一行下面另起一行写批注。\n"
    "# 写在第一个文件之前或最后一个文件之后的内容，针对整个任务。\n"
    "# 保存并退出即发送。什么也不写则不发送。\n"
    "#",
)
SHEET_FOOT = Phrase(
    "#\n#\n# The diff ends here.\n# Remarks on the whole task may follow.\n#",
    "#\n#\n# 改动到此结束。\n# 针对整个任务的意见可以写在下面。\n#",
)
BINARY_FILE = Phrase("# This is a binary file.", "# 这是二进制文件。")
LINES_LEFT_OUT = Phrase(
    "# {count} more lines of this file are left out.", "# 此文件另有 {count} 行未列出。"
)
DRAFT_REOPENED = Phrase("Your earlier comments are still there.", "你之前写的批注还在。")
DRAFT_CARRIED_OVER = Phrase(
    "The diff has changed since you typed your earlier comments, so they are now at the top.",
    "写下之前的批注后改动又变了，所以那些批注现在放在最上面。",
)
DRAFT_KEPT = Phrase(
    "Your review is kept in {path}. `agent-box continue {id} --review` opens it again.",
    "你的评审保存在 {path}。`agent-box continue {id} --review` 会重新打开它。",
)
NOTHING_TYPED = Phrase(
    "You typed nothing, so nothing was sent. If the editor is still open, save there and repeat "
    "this command. In EDITOR, such an editor needs a flag like `code --wait`.",
    "你没有写任何内容，所以没有发送。如果编辑器还开着，请保存后再运行一次此命令。"
    "这类编辑器在 EDITOR 里需要加参数，例如 `code --wait`。",
)
NOTHING_TO_REVIEW = Phrase(
    "Task #{id} has changed nothing, so there is no diff to review.",
    "任务 #{id} 没有任何改动，没有可评审的内容。",
)
NO_EDITOR = Phrase(
    "There is no terminal for an editor. Set EDITOR, or use --comment 'PATH:LINE: TEXT'.",
    "没有可供编辑器使用的终端。请设置 EDITOR，或使用 --comment 'PATH:LINE: TEXT'。",
)
ATTACHED = Phrase("Attached: {names}", "附件：{names}")
