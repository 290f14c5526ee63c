"""Messages about the model gateway, its keys and its budgets."""

from typing import Any

from . import Wording

GATEWAY_HAS_NO_ROUTE = Wording(
    "gateway.gateway_has_no_route",
    "The gateway cannot stand between {agent} and its model: {why}",
    "网关无法介入 {agent} 与其模型之间：{why}",
    terminal=(
        "Or run it with neither --gateway nor a budget.",
        "或者不加 --gateway，也不设预算。",
    ),
    window=(
        "Or leave the gateway at its default, and set no budget.",
        "或者让网关保持默认，并且不设预算。",
    ),
    model="Ask the user to change the profile.",
)
CREDENTIALS_WERE_INSIDE = Wording(
    "gateway.credentials_were_inside",
    "The credentials of {agent} were inside the sandbox, and its requests were not metered: {why}",
    "{agent} 的凭据在沙箱里，它的请求也没有计量：{why}",
)
ROUTE_NEEDS_ONE_BASE_URL = Wording(
    "gateway.route_needs_one_base_url",
    "its profile needs one variable whose name ends in BASE_URL. Save that variable.",
    "它的配置需要恰好一个名称以 BASE_URL 结尾的变量。请保存该变量。",
)
ROUTE_SIGNED_BY_CLOUD = Wording(
    "gateway.route_signed_by_cloud",
    "a cloud account signs its requests. Use an API key.",
    "它的请求由云账号签名。请改用 API 密钥。",
)
ROUTE_NEEDS_CODEX_URL = Wording(
    "gateway.route_needs_codex_url",
    "its provider has no base_url in config.toml. Give it one.",
    "config.toml 里它的服务商没有 base_url。请补上。",
)
ROUTE_NEEDS_COPILOT_URL = Wording(
    "gateway.route_needs_copilot_url",
    "GitHub's own models have no base URL. Save COPILOT_PROVIDER_BASE_URL.",
    "GitHub 自己的模型没有接口地址。请保存 COPILOT_PROVIDER_BASE_URL。",
)
ROUTE_NEEDS_HERMES_URL = Wording(
    "gateway.route_needs_hermes_url",
    "give model.base_url and an API key in its config.yaml.",
    "请在它的 config.yaml 里写上 model.base_url 和 API 密钥。",
)
ROUTE_NEEDS_OPENCODE_URL = Wording(
    "gateway.route_needs_opencode_url",
    "the address of its provider {provider} is not known. Give options.baseURL in opencode.json.",
    "不知道服务商 {provider} 的接口地址。请在 opencode.json 里写上 options.baseURL。",
)
OPENCODE_NEEDS_MODEL = Wording(
    "gateway.opencode_needs_model",
    "Profile {name} names no model, so OpenCode would send the project to a hosted model that you "
    'did not choose. Set "model" to PROVIDER/MODEL in the profile\'s dot-opencode/opencode.json.',
    "配置 {name} 没有指定模型，OpenCode 会把项目发给你没有选择的托管模型。"
    '请在配置的 dot-opencode/opencode.json 里把 "model" 设为“服务商/模型”。',
    terminal=(
        "Or run: agent-box edit {quoted} --model PROVIDER/MODEL",
        "或者运行：agent-box edit {quoted} --model 服务商/模型",
    ),
    window=("Or enter a model for the task.", "或者为任务填写模型。"),
    model="Ask the user which model to use.",
)
GATEWAY_HAS_NO_PORT = Wording(
    "gateway.gateway_has_no_port",
    "No port from {first} is free for the gateway. Try again.",
    "从 {first} 起没有可供网关使用的空闲端口。请重试。",
)
GATEWAY_FOUND_NO_KEY = Wording(
    "gateway.gateway_found_no_key",
    "The agent's login or key for {host} was inside the sandbox. The gateway found no API key to "
    "keep outside, so it only counts tokens.",
    "智能体用于 {host} 的登录凭据或密钥在沙箱里。网关没有找到可以留在沙箱外的 API 密钥，"
    "所以只统计 token。",
)
_WITHOUT_GATEWAY: Any = {
    "terminal": (
        "If the task needs that, run it with --no-gateway, which puts the key in the sandbox.",
        "如果任务需要，请加上 --no-gateway 运行，密钥会因此进入沙箱。",
    ),
    "window": (
        "If the task needs that, turn the gateway off, which puts the key in the sandbox.",
        "如果任务需要，请关闭网关，密钥会因此进入沙箱。",
    ),
    "model": "If the task needs that, ask the user to turn the gateway off.",
}
ROUTE_REFUSED = Wording(
    "gateway.route_refused",
    "The gateway refused {request}, because the key is only for using the model.",
    "网关拒绝了 {request}，因为密钥只用于调用模型。",
    **_WITHOUT_GATEWAY,
)
CREDENTIAL_REFUSED = Wording(
    "gateway.credential_refused",
    "The gateway refused {request}, because it did not carry the profile's key. With another "
    "credential, it could upload to somebody else's account.",
    "网关拒绝了 {request}，因为它带的不是该配置的密钥。用别的凭据可以把数据上传到别人的账号。",
    **_WITHOUT_GATEWAY,
)
GATEWAY_KEEPS_ENDPOINT = Wording(
    "gateway.gateway_keeps_endpoint",
    "The agent's config names a new endpoint. The gateway keeps to {url}.",
    "智能体的设置里写了新的接口地址。网关仍使用 {url}。",
)
GATEWAY_CANNOT_CONNECT = Wording(
    "gateway.gateway_cannot_connect",
    "The gateway could not connect to {host}. {cause}",
    "网关连不上 {host}。{cause}",
)
GATEWAY_ENDPOINT_SET = Wording(
    "gateway.gateway_endpoint_set",
    "The gateway sends requests to {url}.",
    "网关会把请求发往 {url}。",
)
ENDPOINT_CHANGED = Wording(
    "gateway.endpoint_changed",
    "The agent's config in profile {name} now sends its requests to {where}. The agent can "
    "rewrite that file when you use it by hand.",
    "配置 {name} 中智能体的设置现在把请求发往 {where}。手动使用智能体时，它可以改写那个文件。",
    terminal=(
        "If the change is yours, accept it: agent-box edit {quoted} --accept-endpoint",
        "如果是你自己改的，请确认：agent-box edit {quoted} --accept-endpoint",
    ),
    window=(
        "If the change is yours, enter it as the profile's endpoint.",
        "如果是你自己改的，请把它填为该配置的接口地址。",
    ),
    model="Ask the user whether they made the change. Only they can accept it.",
)
ENDPOINTS_ACCEPTED = Wording(
    "gateway.endpoints_accepted", "Accepted: {endpoints}.", "已确认：{endpoints}。"
)
NO_ENDPOINT_TO_ACCEPT = Wording(
    "gateway.no_endpoint_to_accept", "Accepted: no other host.", "已确认：没有其他主机。"
)
KEY_MOVED_OUT = Wording(
    "gateway.key_moved_out",
    "The key in {path} was moved to {file}, which no worker sees.",
    "{path} 中的密钥已移到沙箱看不见的 {file}。",
)
KEY_MOVED_BACK = Wording(
    "gateway.key_moved_back", "The key is back in {path}.", "密钥已放回 {path}。"
)
KEY_COPIES_FOUND = Wording(
    "gateway.key_copies_found",
    "The agent has written the key down in {paths}, where a worker can read it. Remove such "
    "files from {directory}, or use a new key.",
    "智能体曾把密钥写进 {paths}，沙箱里的程序可以读到。请从 {directory} 删除这些文件，"
    "或换一个密钥。",
)
MODEL_HAS_NO_PRICE = Wording(
    "gateway.model_has_no_price",
    "No price is known for the model {model!r}, so a budget in dollars cannot be kept.",
    "不知道模型 {model!r} 的价格，无法按美元控制预算。",
    terminal=(
        "Use --max-tokens, or give its price under [prices] in the profile.",
        "请改用 --max-tokens，或在配置的 [prices] 下写明它的价格。",
    ),
    window=("Give a budget in tokens instead.", "请改用 token 预算。"),
    model="Use a budget in tokens, or ask the user to add the model's price to the profile.",
)
EXTRAS_HAVE_NO_PRICE = Wording(
    "gateway.extras_have_no_price",
    "A reply used web searches or a service tier, such as fast mode, for which no price is known. "
    "The cost counts only its tokens, at the standard price.",
    "有回复用到了价格未知的网页搜索或服务档位（例如快速模式）。费用只按标准价格计入了它的 token。",
)
BUDGET_SPENT = Wording(
    "gateway.budget_spent",
    "The worker's budget is spent: {figures}. Its files are kept. A follow-up gets the same "
    "budget again.",
    "预算已用完：{figures}。文件都还在，接着办会再得到同样多的预算。",
    terminal=(
        "To raise it, pass --max-tokens or --max-cost to `agent-box continue`.",
        "如要提高，请给 `agent-box continue` 加上 --max-tokens 或 --max-cost。",
    ),
    window=(
        "To give it more, start a new task with a larger budget.",
        "如需更多，请用更大的预算新建任务。",
    ),
    model="Ask the user if the task needs a larger one.",
)
TOKENS_OF_BUDGET = Wording(
    "gateway.tokens_of_budget",
    "{spent:,} tokens of {budget:,}",
    "{spent:,} token（预算 {budget:,}）",
)
DOLLARS_OF_BUDGET = Wording(
    "gateway.dollars_of_budget",
    "${spent:.4f} of ${budget:.4f}",
    "${spent:.4f}（预算 ${budget:.4f}）",
)
ESTIMATED_FIGURES = Wording("gateway.estimated_figures", "about {figures}", "约 {figures}")
