"""Messages about the model gateway, its keys and its budgets."""

from . import Wording

GATEWAY_HAS_NO_ROUTE = Wording(
    "gateway.gateway_has_no_route",
    "The gateway cannot stand between {agent} and its model: {why}",
    "网关无法介入 {agent} 与其模型之间：{why}",
    terminal=(
        "Or run it with --no-gateway, and with no budget.",
        "或者加上 --no-gateway 运行，并且不设预算。",
    ),
    window=("Or turn the gateway off, and set no budget.", "或者关闭网关，并且不设预算。"),
    model="Ask the user to change the profile.",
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
ROUTE_NEEDS_GEMINI_KEY = Wording(
    "gateway.route_needs_gemini_key",
    "only an API key has a base URL. Save GEMINI_API_KEY.",
    "只有使用 API 密钥时才有接口地址。请保存 GEMINI_API_KEY。",
)
ROUTE_NEEDS_HERMES_URL = Wording(
    "gateway.route_needs_hermes_url",
    "give model.base_url and an API key in its config.yaml.",
    "请在它的 config.yaml 里写上 model.base_url 和 API 密钥。",
)
ROUTE_HERMES_CONFIG_BROKEN = Wording(
    "gateway.route_hermes_config_broken",
    "its config.yaml cannot be read. Correct it.",
    "无法读取它的 config.yaml。请更正该文件。",
)
ROUTE_NEEDS_OPENCODE_MODEL = Wording(
    "gateway.route_needs_opencode_model",
    "name a model in opencode.json whose provider takes an API key.",
    "请在 opencode.json 里指定一个服务商接受 API 密钥的模型。",
)
ROUTE_NEEDS_QWEN_URL = Wording(
    "gateway.route_needs_qwen_url",
    "it has no base URL. Save OPENAI_BASE_URL in the profile.",
    "它没有接口地址。请在配置里保存 OPENAI_BASE_URL。",
)
GATEWAY_HAS_NO_PORT = Wording(
    "gateway.gateway_has_no_port",
    "No port from {first} is free for the gateway. Try again.",
    "从 {first} 起没有可供网关使用的空闲端口。请重试。",
)
GATEWAY_FOUND_NO_KEY = Wording(
    "gateway.gateway_found_no_key",
    "The gateway found no API key to keep outside, so it only counts tokens. A login stays in "
    "the sandbox, and needs its own hosts to be renewed.",
    "网关没有找到可以留在沙箱外的 API 密钥，所以只统计 token。登录凭据仍在沙箱里，"
    "续期时需要访问它自己的主机。",
)
GATEWAY_KEEPS_ENDPOINT = Wording(
    "gateway.gateway_keeps_endpoint",
    "The agent's config names a new endpoint. The gateway keeps to {url}.",
    "智能体的设置里写了新的接口地址。网关仍使用 {url}。",
)
GATEWAY_CANNOT_CONNECT = Wording(
    "gateway.gateway_cannot_connect",
    "The gateway could not connect to {host}: {cause}.",
    "网关连不上 {host}：{cause}。",
)
GATEWAY_ENDPOINT_SET = Wording(
    "gateway.gateway_endpoint_set",
    "The gateway sends requests to {url}.",
    "网关会把请求发往 {url}。",
)
ENDPOINT_CHANGED = Wording(
    "gateway.endpoint_changed",
    "The agent's config in profile {name} now sends its requests to {where}. A worker can "
    "rewrite that file.",
    "配置 {name} 中智能体的设置现在把请求发往 {where}。沙箱里的程序可以改写那个文件。",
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
