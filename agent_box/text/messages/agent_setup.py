"""Refusals of an agent's type, command or folders, and of what an agent cannot do."""

from . import Wording

UNKNOWN_AGENT_TYPE = Wording(
    "agent_setup.unknown_agent_type",
    "Unknown agent type {name}. Choose one of: {known}.",
    "未知的智能体类型 {name}。可选：{known}。",
)
SLASH_NOT_SUPPORTED = Wording(
    "agent_setup.slash_not_supported",
    "{program} runs no slash command unattended. Say in words what to do, or name a skill in an "
    "ordinary prompt.",
    "{program} 在无人值守时不能运行斜杠命令。请用文字说明要做什么，或在普通提示词里写出技能名。",
)
SLASH_MALFORMED = Wording(
    "agent_setup.slash_malformed",
    "A slash command starts with / and its name, as in '/review the parser'.",
    "斜杠命令以 / 和命令名开头，例如 '/review the parser'。",
)
CANNOT_OPEN_CONVERSATION = Wording(
    "agent_setup.cannot_open_conversation",
    "agent-box cannot open a conversation of {program} in a terminal. Give the task a follow-up "
    "instead.",
    "agent-box 无法在终端里打开 {program} 的对话。请改为给任务追加要求。",
)
DSH_HAS_NO_TERMINAL = Wording(
    "agent_setup.dsh_has_no_terminal",
    "dsh has no terminal interface.",
    "dsh 没有终端界面。",
    terminal=(
        "Give it a job with: agent-box run -p PROFILE",
        "交给它任务：agent-box run -p PROFILE",
    ),
    window=("Start a task with it instead.", "请改为用它新建任务。"),
    model="Start a task with it instead.",
)
DSH_HAS_NO_LOGIN = Wording(
    "agent_setup.dsh_has_no_login",
    "dsh has no login.",
    "dsh 没有登录功能。",
    terminal=(
        "Export a key, then save it with: agent-box edit {profile} --env DEEPSEEK_API_KEY",
        "请导出密钥，然后保存：agent-box edit {profile} --env DEEPSEEK_API_KEY",
    ),
    window=(
        "Save a key as DEEPSEEK_API_KEY under Profiles.",
        "请在“配置”页把密钥保存为 DEEPSEEK_API_KEY。",
    ),
    model="Ask the user to save a key as DEEPSEEK_API_KEY in the profile.",
)
ACP_HAS_NO_TERMINAL = Wording(
    "agent_setup.acp_has_no_terminal",
    "agent-box knows no terminal interface of {program}.",
    "agent-box 不知道 {program} 有什么终端界面。",
    terminal=(
        "Save its key with: agent-box edit PROFILE --env NAME. Or give it arguments, such as "
        "those of its login: agent-box launch PROFILE ARG…",
        "保存它的密钥：agent-box edit PROFILE --env NAME。或者给它参数，例如登录所需的参数："
        "agent-box launch PROFILE ARG…",
    ),
    window=("Save its key under Profiles.", "请在“配置”页保存它的密钥。"),
    model="Ask the user to save its key in the profile.",
)
ACP_COMMAND_OPEN_QUOTE = Wording(
    "agent_setup.acp_command_open_quote",
    "The command is incomplete: no closing quotation.",
    "命令不完整：缺少结束的引号。",
)
ACP_COMMAND_OPEN_ESCAPE = Wording(
    "agent_setup.acp_command_open_escape",
    "The command is incomplete: no escaped character follows its last backslash.",
    "命令不完整：最后的反斜杠后面没有字符。",
)
ACP_COMMAND_EMPTY = Wording(
    "agent_setup.acp_command_empty",
    "Give the command that starts the agent, such as 'kimi acp'.",
    "请给出启动智能体的命令，例如 'kimi acp'。",
)
ACP_COMMAND_NEEDS_SHELL = Wording(
    "agent_setup.acp_command_needs_shell",
    "No shell reads the command, so it is one program and its arguments. Save variables in the "
    "profile, or put the rest in a script.",
    "该命令不经过 shell，只能是一个程序加参数。请把变量保存到配置里，或把其余部分写成脚本。",
)
ACP_COMMAND_MISSING = Wording(
    "agent_setup.acp_command_missing",
    "A profile of the type acp needs the command that starts its agent's ACP server, such as "
    "'kimi acp'.",
    "acp 类型的配置需要启动智能体 ACP 服务的命令，例如 'kimi acp'。",
)
COMMAND_ONLY_FOR_ACP = Wording(
    "agent_setup.command_only_for_acp",
    "agent-box knows the command and the folders of {agent_type}. Leave them out, or use the "
    "type acp.",
    "agent-box 已知 {agent_type} 的命令和文件夹。请不要填写这两项，或改用 acp 类型。",
)
TOO_MANY_STATE_FOLDERS = Wording(
    "agent_setup.too_many_state_folders",
    "A profile keeps at most {most} folders. Name fewer.",
    "一个配置最多保留 {most} 个文件夹。请少写几个。",
)
STATE_FOLDER_OUTSIDE_HOME = Wording(
    "agent_setup.state_folder_outside_home",
    "{path} is not a folder inside your home folder. Name one such as ~/.kimi-code.",
    "{path} 不是主目录里的文件夹。请写成 ~/.kimi-code 这样的路径。",
)
STATE_FOLDERS_OVERLAP = Wording(
    "agent_setup.state_folders_overlap",
    "A profile cannot keep both ~/{first} and ~/{second}. Name only the outer one.",
    "一个配置不能同时保留 ~/{first} 和 ~/{second}。请只写外层的那个。",
)
AGENT_CONFIG_UNPARSABLE = Wording(
    "agent_setup.agent_config_unparsable",
    "{where}: This does not parse, so its endpoint and key are unknown. Correct the file.",
    "{where}：无法解析，因此不知道其中的接口地址和密钥。请更正该文件。",
)
