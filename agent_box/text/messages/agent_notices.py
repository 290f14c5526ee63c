"""Notices and warnings about an agent that is running."""

from . import Wording

NO_ANSWER_FROM_MODEL = Wording("agent_notices.no_answer_from_model", "no answer", "没有回应")
MODEL_REQUEST_FAILED = Wording(
    "agent_notices.model_request_failed",
    "The model request failed ({cause}).",
    "模型请求失败（{cause}）。",
)
MODEL_REQUEST_RETRYING = Wording(
    "agent_notices.model_request_retrying",
    "The model request failed ({cause}). Retrying.",
    "模型请求失败（{cause}）。正在重试。",
)
MODEL_REQUEST_RETRY_NUMBER = Wording(
    "agent_notices.model_request_retry_number",
    "The model request failed ({cause}). Retry {attempt}.",
    "模型请求失败（{cause}）。第 {attempt} 次重试。",
)
LOGIN_RETRYING = Wording(
    "agent_notices.login_retrying", "The login was refused. Trying again.", "登录被拒绝，正在重试。"
)
LOGIN_RETRYING_WITH_CAUSE = Wording(
    "agent_notices.login_retrying_with_cause",
    "The login was refused ({cause}). Trying again.",
    "登录被拒绝（{cause}），正在重试。",
)
AGENT_REFUSED_TOOL = Wording(
    "agent_notices.agent_refused_tool",
    "{agent} refused to use {tool}.",
    "{agent} 拒绝使用 {tool}。",
)
AGENT_LEFT_NO_MESSAGE = Wording(
    "agent_notices.agent_left_no_message",
    "{agent} ended without a last message, so it may not have finished.",
    "{agent} 结束时没有留下话，可能没有做完。",
)
AGENT_OUTPUT_NOT_UNDERSTOOD = Wording(
    "agent_notices.agent_output_not_understood",
    "{agent} printed something that agent-box does not understand; the log has it.",
    "{agent} 输出了 agent-box 无法理解的内容，已记入日志。",
    terminal=(
        "Its version may not be the one that was tested: agent-box doctor compares them.",
        "它的版本可能不是测试过的版本，可用 agent-box doctor 对比。",
    ),
    window=("Its version may not be the one that was tested.", "它的版本可能不是测试过的版本。"),
    model="Its version may not be the one that was tested.",
)
AGENT_MCP_SERVER_FAILED = Wording(
    "agent_notices.agent_mcp_server_failed",
    "The MCP server {server!r} did not start, so {agent} works without its tools. The server's "
    "program, files or host may be out of the sandbox's reach.",
    "MCP 服务器 {server!r} 没有启动，{agent} 将在缺少其工具的情况下工作。"
    "沙箱可能访问不到该服务器的程序、文件或主机。",
)
UNNAMED_MCP_SERVER_FAILED = Wording(
    "agent_notices.unnamed_mcp_server_failed",
    "One of {agent}'s MCP servers did not start, so the agent works without that server's tools.",
    "{agent} 有一个 MCP 服务器没有启动，智能体将在缺少其工具的情况下工作。",
)
