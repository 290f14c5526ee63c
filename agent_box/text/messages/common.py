"""Messages that only carry other text, and those that the protocol package raises itself."""

from . import Wording

# For words that are not agent-box's own, such as an agent's error.
QUOTED = Wording("common.quoted", "{text}", "{text}")
# For several messages that are told as one.
SENTENCES = Wording("common.sentences", "{messages}", "{messages}")
# For a message that is followed by what a program printed.
WITH_OUTPUT = Wording("common.with_output", "{message}\n{output}", "{message}\n{output}")
SOME_OF = Wording("common.some_of", "{names} and {more} more", "{names}等，另有 {more} 个")

NOT_UTF8 = Wording(
    "common.not_utf8",
    "Text near {near} is not UTF-8. Convert or rename it.",
    "{near} 附近的文本不是 UTF-8。请转换编码或改名。",
)
TOO_LONG = Wording(
    "common.too_long",
    "A message may be at most {mib} MiB. "
    "Put long text in a file in the working directory, and name the file in the prompt.",
    "一条消息最大 {mib} MiB。请把长文本放进工作目录里的文件，并在提示词里写出文件名。",
)
NOT_JSON = Wording(
    "common.not_json",
    "Could not read the line ({cause}). Send one UTF-8 JSON object a line.",
    "无法读取这一行（{cause}）。请每行发送一个 UTF-8 编码的 JSON 对象。",
)


def some_of(names: list[str], most: int) -> object:
    """An argument that lists the first `most` of `names`, and counts the rest."""
    return SOME_OF(names=names[:most], more=len(names) - most) if len(names) > most else names
