"""Messages about copying an agent's settings into a new profile."""

from . import Wording

COPY_FROM_OTHER_AGENT = Wording(
    "profile_copy.copy_from_other_agent",
    "Profile {source} is for {source_type}, and its settings mean nothing to {wanted_type}.",
    "配置 {source} 是给 {source_type} 用的，它的设置对 {wanted_type} 没有意义。",
    terminal=("Use --type {source_type}.", "请改用 --type {source_type}。"),
    window=("Choose {source_type} as the agent.", "请把智能体选为 {source_type}。"),
    model="Choose {source_type} as the agent.",
)
TOO_MUCH_TO_COPY = Wording(
    "profile_copy.too_much_to_copy",
    "There is over {mib} MiB to copy, on reaching {path}.",
    "复制到 {path} 时，总量已超过 {mib} MiB。",
    terminal=("Move that away, or leave out --from.", "请把它移走，或去掉 --from。"),
    window=(
        "Move that away, or create the profile without copying.",
        "请把它移走，或在创建配置时不复制。",
    ),
    model="Move that away, or create the profile without copying.",
)
NOTHING_TO_COPY = Wording(
    "profile_copy.nothing_to_copy",
    "There was nothing to copy in {folders}.",
    "{folders} 里没有可复制的内容。",
)
PROFILE_KEYS_LEFT_OUT = Wording(
    "profile_copy.profile_keys_left_out",
    "Left out of the copy of profile {profile}, as a login or key: {keys}.",
    "以下内容属于登录凭据或密钥，复制配置 {profile} 时没有带上：{keys}。",
)
FILE_KEYS_LEFT_OUT = Wording(
    "profile_copy.file_keys_left_out",
    "Left out of the copy of {path}, as a login or key: {keys}.",
    "以下内容属于登录凭据或密钥，复制 {path} 时没有带上：{keys}。",
)
UNREADABLE_NOT_COPIED = Wording(
    "profile_copy.unreadable_not_copied",
    "{path} was not copied: {reason}.",
    "没有复制 {path}：{reason}。",
)
LINK_NOT_COPIED = Wording(
    "profile_copy.link_not_copied",
    "{path} was not copied: it is a link, which a worker may have made.",
    "没有复制 {path}：它是链接，可能是沙箱里的程序建的。",
)
BROKEN_LINK_NOT_COPIED = Wording(
    "profile_copy.broken_link_not_copied",
    "{path} was not copied: it is a link to something that does not exist.",
    "没有复制 {path}：它是链接，但目标不存在。",
)
SPECIAL_FILE_NOT_COPIED = Wording(
    "profile_copy.special_file_not_copied",
    "{path} was not copied: it is neither a file nor a folder.",
    "没有复制 {path}：它既不是文件也不是文件夹。",
)
LOOP_NOT_COPIED = Wording(
    "profile_copy.loop_not_copied",
    "{path} was not copied: it leads back into itself, or lies too deep.",
    "没有复制 {path}：它绕回了自身，或层级太深。",
)
LOGIN_NOT_COPIED = Wording(
    "profile_copy.login_not_copied",
    "{path} was not copied: it may hold a login or key.",
    "没有复制 {path}：它可能含有登录凭据或密钥。",
)
LARGE_SETTINGS_NOT_COPIED = Wording(
    "profile_copy.large_settings_not_copied",
    "{path} was not copied: it is too large to check for keys.",
    "没有复制 {path}：它太大，无法检查其中是否有密钥。",
)
BROKEN_SETTINGS_NOT_COPIED = Wording(
    "profile_copy.broken_settings_not_copied",
    "{path} was not copied: it has a mistake, so it cannot be checked for keys.",
    "没有复制 {path}：它有语法错误，无法检查其中是否有密钥。",
)
