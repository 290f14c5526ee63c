"""Messages about finding, creating, showing and deleting profiles."""

from . import Wording

NO_SUCH_PROFILE = Wording(
    "profiles.no_such_profile",
    "There is no profile {name!r}.",
    "没有配置 {name!r}。",
    terminal=(
        "To make it: agent-box create {quoted} --type cc",
        "如要创建：agent-box create {quoted} --type cc",
    ),
    window=("Create it under Profiles.", "请在“配置”页创建。"),
    model="Use a profile that exists, or ask the user to create this one.",
)
PROFILE_MISSPELT = Wording(
    "profiles.profile_misspelt",
    "There is no profile {name!r}. Did you mean {close}?",
    "没有配置 {name!r}。是不是想写 {close}？",
    terminal=(
        "To make it: agent-box create {quoted} --type cc",
        "如要创建：agent-box create {quoted} --type cc",
    ),
    window=("Create it under Profiles.", "请在“配置”页创建。"),
    model="Use a profile that exists, or ask the user to create this one.",
)
BAD_PROFILE_NAME = Wording(
    "profiles.bad_profile_name",
    "{name} cannot name a profile. Use 1 to {most} characters, with no leading dot, space, "
    "slash, backslash or control character.",
    "{name} 不能用作配置名。请使用 1 到 {most} 个字符，不以点开头，"
    "不含空格、斜杠、反斜杠或控制字符。",
)
PROFILE_NAME_RESERVED = Wording(
    "profiles.profile_name_reserved",
    "",
    "",
    terminal=(
        "The name {name} stands for your own setup, in `--from {name}`. Choose another.",
        "名称 {name} 在 `--from {name}` 里表示你自己的设置。请换一个名字。",
    ),
    window=(
        "The name {name} stands for your own setup when settings are copied. Choose another.",
        "复制设置时，名称 {name} 表示你自己的设置。请换一个名字。",
    ),
    model="The name {name} is reserved. Choose another.",
)
PROFILE_EXISTS = Wording(
    "profiles.profile_exists",
    "Profile {name} already exists.",
    "配置 {name} 已存在。",
    terminal=(
        "Choose another name, or change it: agent-box edit {quoted}",
        "请换一个名字，或修改它：agent-box edit {quoted}",
    ),
    window=("Choose another name, or edit that profile.", "请换一个名字，或编辑那个配置。"),
    model="Choose another name.",
)
PROFILE_IN_USE = Wording(
    "profiles.profile_in_use",
    "Profile {name} is in use by {sessions}.",
    "配置 {name} 正被 {sessions} 使用。",
    terminal=(
        "Wait, or stop that first: agent-box cancel {ids}",
        "请等待，或先停止：agent-box cancel {ids}",
    ),
    window=("Wait, or stop that first.", "请等待，或先停止。"),
    model="Wait, or stop that first.",
)
ACP_SETUP_NOT_COPIED = Wording(
    "profiles.acp_setup_not_copied",
    "agent-box cannot tell this agent's settings from its login, so it copies neither. Create "
    "the profile empty, then copy files into it.",
    "agent-box 分不清这个智能体的设置和登录信息，所以都不复制。请先创建空配置，再把文件复制进去。",
)
PROFILE_PATH_UNREADABLE = Wording(
    "profiles.profile_path_unreadable",
    "Could not read {path}: {reason}.",
    "无法读取 {path}：{reason}。",
)
FOLDER_NOT_FULLY_REMOVED = Wording(
    "profiles.folder_not_fully_removed",
    "Some files are left in {folder} ({cause}). Remove it yourself.",
    "{folder} 里还留有一些文件（{cause}）。请自行删除。",
)
PROFILE_USAGE_UNKNOWN = Wording(
    "profiles.profile_usage_unknown", "Usage is unknown. {cause}", "用量未知。{cause}"
)
PROFILE_KEEPS_NO_STATE = Wording(
    "profiles.profile_keeps_no_state",
    "This profile keeps none of the agent's folders, so its login and its conversations end with "
    "each run. Name them as the profile's state.",
    "这个配置没有保留智能体的任何文件夹，登录信息和对话在每次运行后都会丢失。"
    "请把这些文件夹写进配置的 state。",
)
PROFILE_LINK_BROKEN = Wording(
    "profiles.profile_link_broken",
    "{link} is a link to {target}, which the agent will not find in its sandbox.",
    "{link} 是指向 {target} 的链接，智能体在沙箱里找不到该目标。",
    terminal=(
        "If you made the link, put a copy in its place or pass the target with --ro; otherwise "
        "remove it.",
        "如果链接是你建的，请换成副本，或用 --ro 加入目标；否则请删除它。",
    ),
    window=(
        "If you made the link, put a copy in its place; otherwise remove it.",
        "如果链接是你建的，请换成副本；否则请删除它。",
    ),
    model="Ask the user to replace the link with a copy, or to remove it.",
)
MORE_PROFILE_LINKS_BROKEN = Wording(
    "profiles.more_profile_links_broken",
    "{count} more links in {directory} lead nowhere.",
    "{directory} 里还有 {count} 个链接找不到目标。",
)
SEVERAL_PROFILES = Wording(
    "profiles.several_profiles",
    "There are several profiles: {names}.",
    "有多个配置：{names}。",
    terminal=(
        "Name one with -p, or set default_profile in {config}. To run a command, put -- before it.",
        "请用 -p 指定一个，或在 {config} 里设置 default_profile。如要运行命令，请在命令前加上 --。",
    ),
    window=("Choose one.", "请选择一个。"),
    model="Name one as `profile`.",
)
NO_PROFILE_AND_NO_AGENT = Wording(
    "profiles.no_profile_and_no_agent",
    "There is no profile yet, and no agent is installed (looked for {programs}).",
    "还没有配置，也没有安装任何智能体（已查找 {programs}）。",
    terminal=(
        "For Claude Code:\n  {install} && {steps}\nTo run a command, put -- before it.",
        "以 Claude Code 为例：\n  {install} && {steps}\n如要运行命令，请在命令前加上 --。",
    ),
    window=(
        "Install one, then create a profile under Profiles.",
        "请先安装一个，再到“配置”页创建配置。",
    ),
    model="Ask the user to install an agent and create a profile for it.",
)
NO_PROFILE_FOR_AGENT = Wording(
    "profiles.no_profile_for_agent",
    "There is no profile yet.",
    "还没有配置。",
    terminal=(
        "{program} is installed, so make one for it:\n  {steps}\nTo run a command, put -- before "
        "it.",
        "已安装 {program}，可以为它创建配置：\n  {steps}\n如要运行命令，请在命令前加上 --。",
    ),
    window=("Create one under Profiles.", "请在“配置”页创建。"),
    model="Ask the user to create one.",
)
NO_PROFILE_FOR_AGENTS = Wording(
    "profiles.no_profile_for_agents",
    "There is no profile yet.",
    "还没有配置。",
    terminal=(
        "{program} is installed, so make one for it:\n  {steps}\nAlso installed: {others}.\nTo "
        "run a command, put -- before it.",
        "已安装 {program}，可以为它创建配置：\n  {steps}\n还安装了：{others}。\n如要运行命令，"
        "请在命令前加上 --。",
    ),
    window=("Create one under Profiles.", "请在“配置”页创建。"),
    model="Ask the user to create one.",
)
