"""Messages about comments on the lines of a task's files."""

from . import Wording

COMMENT_REFUSED = Wording(
    "comments.refused",
    "Nothing was sent, because of the comment on {path}:{line}. {cause}",
    "{path}:{line} 上的批注有问题，所以没有发送任何内容。{cause}",
)
COMMENT_IS_EMPTY = Wording("comments.empty", "It has no text.", "它没有内容。")
LINES_ARE_REVERSED = Wording(
    "comments.lines_reversed",
    "Its last line, {last}, comes before its first.",
    "它的末行 {last} 在首行之前。",
)
NO_FILE_TO_COMMENT_ON = Wording(
    "comments.no_such_file", "The task has no such file.", "任务里没有这个文件。"
)
NO_SUCH_LINE = Wording(
    "comments.no_such_line", "That file ends at line {count}.", "该文件只有 {count} 行。"
)
FILE_HAS_NO_LINES = Wording(
    "comments.file_has_no_lines",
    "That file is empty or binary, so it has no lines.",
    "该文件是空文件或二进制文件，没有行。",
)
LINE_TOO_FAR = Wording(
    "comments.line_too_far",
    "Only the first {mib} MiB of a file can be commented on.",
    "只能批注文件的前 {mib} MiB。",
)
TOO_MANY_COMMENTS = Wording(
    "comments.too_many",
    "A follow-up takes at most {most} comments. Send the others in the next one.",
    "一次追加最多带 {most} 条批注。其余的请下次再发。",
)
COMMENT_MALFORMED = Wording(
    "comments.malformed",
    "A comment is written PATH:LINE: TEXT or PATH:FIRST-LAST: TEXT, and not {text}.",
    "批注应写成 PATH:LINE: TEXT 或 PATH:FIRST-LAST: TEXT，而不是 {text}。",
)
