"""Messages about the files that are attached to a prompt."""

from . import Wording

ATTACHMENT_UNREADABLE = Wording(
    "attachments.unreadable",
    "{path} cannot be attached: {reason}.",
    "无法附上 {path}：{reason}。",
)
ATTACHMENT_MISSING = Wording(
    "attachments.missing",
    "There is no file {path} to attach.",
    "找不到要附上的文件 {path}。",
)
ATTACHMENT_NOT_A_FILE = Wording(
    "attachments.not_a_file",
    "{path} cannot be attached, because it is not a plain file.",
    "{path} 不是普通文件，无法附上。",
    terminal=(
        "To show the agent a folder, use --ro. To attach a command's output, save it first.",
        "要让智能体看到一个文件夹，请用 --ro；要附上命令的输出，请先存成文件。",
    ),
    window=("Attach the files in it one by one.", "请逐个附上其中的文件。"),
    model="Attach the files in it one by one.",
)
ATTACHMENT_IS_BEHIND_LINK = Wording(
    "attachments.behind_link",
    "{link} is a symbolic link, which a worker could have made, so it is not followed. Attach "
    "the file by its real path.",
    "{link} 是符号链接，可能出自执行者之手，所以不会跟随。请用文件的真实路径附上。",
)
ATTACHMENT_OUTSIDE_ROOTS = Wording(
    "attachments.outside_roots",
    "Only files inside {roots} can be attached.",
    "只能附上 {roots} 之内的文件。",
)
ATTACHMENT_HOLDS_SECRETS = Wording(
    "attachments.holds_secrets",
    "{path} holds secrets, so only the user can attach it.",
    "{path} 含有密钥，只有用户本人才能附上。",
)
ATTACHMENT_TOO_LARGE = Wording(
    "attachments.too_large",
    "{path} is larger than {mib} MiB, the most that can be attached.",
    "{path} 超过了附件的上限 {mib} MiB。",
    terminal=("To let the agent read it where it is, use --ro.", "可用 --ro 让智能体直接读取它。"),
    window=("Attach a part of it.", "请只附上其中一部分。"),
    model="Attach a part of it.",
)
TOO_MANY_ATTACHMENTS = Wording(
    "attachments.too_many",
    "At most {most} files can be attached at once. Put the others in an archive.",
    "一次最多附上 {most} 个文件。请把其余的打包。",
)
SLASH_STANDS_ALONE = Wording(
    "attachments.slash_stands_alone",
    "A slash command cannot carry attachments or comments. Send them in a follow-up of their own.",
    "斜杠命令不能带附件或批注。请另发一次追加。",
)
IMAGES_NOT_SEEN = Wording(
    "attachments.images_not_seen",
    "{agent} takes no images with a prompt, so it got only the path of {files}.",
    "{agent} 不接受随提示词发送的图片，所以只得到了 {files} 的路径。",
)
IMAGES_TOO_LARGE = Wording(
    "attachments.images_too_large",
    "{agent} got only the path of {files}, because an image in its prompt may have at most "
    "{each} MB, and all of them {total} MB.",
    "{agent} 只得到了 {files} 的路径，因为提示词里的图片每张最多 {each} MB，合计最多 {total} MB。",
)
