"""Why an agent's run failed."""

from . import Wording

THE_AGENT = Wording("agent_errors.the_agent", "The agent", "智能体")
NO_REASON_GIVEN = Wording("agent_errors.no_reason_given", "no reason given", "未说明原因")
NO_API_KEY = Wording("agent_errors.no_api_key", "no API key", "没有 API 密钥")
AGENT_STOPPED_UNFINISHED = Wording(
    "agent_errors.agent_stopped_unfinished",
    "{agent} was stopped before it finished.",
    "{agent} 还没做完就被停止了。",
)
AGENT_STOPPED_WITH_OUTPUT = Wording(
    "agent_errors.agent_stopped_with_output",
    "{agent} was stopped before it finished: {output}",
    "{agent} 还没做完就被停止了：{output}",
)
AGENT_EXITED_UNFINISHED = Wording(
    "agent_errors.agent_exited_unfinished",
    "{agent} exited with code {code} before it finished.",
    "{agent} 还没做完就退出了（退出码 {code}）。",
)
AGENT_EXITED_WITH_OUTPUT = Wording(
    "agent_errors.agent_exited_with_output",
    "{agent} exited with code {code} before it finished: {output}",
    "{agent} 还没做完就退出了（退出码 {code}）：{output}",
)
AGENT_STOPPED_EARLY = Wording(
    "agent_errors.agent_stopped_early",
    "{agent} stopped early ({reason}).",
    "{agent} 提前停止了（{reason}）。",
)
AGENT_DID_NOTHING = Wording(
    "agent_errors.agent_did_nothing",
    "{agent} ended without saying or doing anything. Its model gave an empty reply, or failed in "
    "a way that the agent does not report.",
    "{agent} 什么也没说、什么也没做就结束了。模型给出了空回复，或是出了错而智能体没有报告。",
)
AGENT_GAVE_NO_REASON = Wording(
    "agent_errors.agent_gave_no_reason",
    "{agent} failed and gave no reason.",
    "{agent} 失败了，没有说明原因。",
)
AGENT_LOGIN_FAILED = Wording(
    "agent_errors.agent_login_failed",
    "{agent} could not authenticate ({detail}).",
    "{agent} 未能通过身份验证（{detail}）。",
    terminal=(
        "Check the profile's key, or log in with: agent-box login {profile}",
        "请检查配置的密钥，或登录：agent-box login {profile}",
    ),
    window=("Check the profile's key, or log in, under Profiles.", "请在“配置”页检查密钥或登录。"),
    model="Ask the user to check the profile's key, or to log in.",
)
DSH_KEY_REFUSED = Wording(
    "agent_errors.dsh_key_refused",
    "dsh could not authenticate ({detail}).",
    "dsh 未能通过身份验证（{detail}）。",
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
AGENT_RATE_LIMITED = Wording(
    "agent_errors.agent_rate_limited",
    "{agent} reached a rate limit or usage limit ({detail}). Continue the task once the limit "
    "has reset, or use another profile.",
    "{agent} 遇到了速率或用量限制（{detail}）。请等额度恢复后接着办，或换一个配置。",
)
AGENT_REFUSED_MODEL = Wording(
    "agent_errors.agent_refused_model",
    "{agent} refused the model {model!r}: {error}",
    "{agent} 不接受模型 {model!r}：{error}",
)
UNKNOWN_SLASH_COMMAND = Wording(
    "agent_errors.unknown_slash_command",
    "{agent} has no command /{command}. It offers {offered}.",
    "{agent} 没有 /{command} 命令。可用的命令：{offered}。",
)
NO_SLASH_COMMANDS_OFFERED = Wording(
    "agent_errors.no_slash_commands_offered",
    "{agent} has no command /{command}. It offers none.",
    "{agent} 没有 /{command} 命令，也没有提供任何其他命令。",
)
CONVERSATION_LOST = Wording(
    "agent_errors.conversation_lost",
    "{agent} no longer has this conversation, so it cannot be continued.",
    "{agent} 已经没有这段对话，所以无法继续。",
    terminal=(
        "Start a new one with: agent-box run -p {profile} PROMPT",
        "请开始新的对话：agent-box run -p {profile} PROMPT",
    ),
    window=("Start a new task.", "请新建一个任务。"),
    model="Start a new task.",
)
CONVERSATION_NOT_OPENED = Wording(
    "agent_errors.conversation_not_opened",
    "{agent} no longer has this conversation or could not open it ({detail}), so it cannot be "
    "continued.",
    "{agent} 已经没有这段对话，或是打不开它（{detail}），所以无法继续。",
    terminal=(
        "Start a new one with: agent-box run -p {profile} PROMPT",
        "请开始新的对话：agent-box run -p {profile} PROMPT",
    ),
    window=("Start a new task.", "请新建一个任务。"),
    model="Start a new task.",
)
AGENT_CANNOT_RESUME = Wording(
    "agent_errors.agent_cannot_resume",
    "{agent} cannot reopen a conversation, so it takes no follow-up or retry.",
    "{agent} 不能重新打开对话，所以无法接着办或重试。",
    terminal=(
        "Start a new one with: agent-box run -p {profile} PROMPT",
        "请开始新的对话：agent-box run -p {profile} PROMPT",
    ),
    window=("Start a new task.", "请新建一个任务。"),
    model="Start a new task.",
)
ACP_SESSION_UNNAMED = Wording(
    "agent_errors.acp_session_unnamed",
    "{agent} opened a session and did not name it.",
    "{agent} 打开了会话，但没有给出会话的名称。",
)
ACP_VERSION_DIFFERS = Wording(
    "agent_errors.acp_version_differs",
    "{agent} speaks version {theirs} of ACP, and agent-box speaks version {ours}.",
    "{agent} 使用 ACP 第 {theirs} 版，而 agent-box 使用第 {ours} 版。",
)
