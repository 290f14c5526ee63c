"""The well-known providers, for agents that can use many: where each is, and what holds its key."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .model_route import ModelRoute, values


class Provider(NamedTuple):
    url: str
    variables: Sequence[str] = ()  # those that may hold its key; none if it takes only a login
    login_hosts: Sequence[str] = ()  # those that a login needs besides


def _keyed(url: str, *prefixes: str) -> Provider:
    return Provider(f"https://{url}", [f"{prefix}_API_KEY" for prefix in prefixes])


_CHATGPT = ("chatgpt.com", "auth.openai.com")
_COPILOT = Provider(
    "https://api.githubcopilot.com",
    login_hosts=(
        "api.github.com",
        *(f"api.{plan}.githubcopilot.com" for plan in ("individual", "business", "enterprise")),
    ),
)
_GOOGLE = _keyed(
    "generativelanguage.googleapis.com/v1beta", "GEMINI", "GOOGLE_GENERATIVE_AI", "GOOGLE"
)
_FIREWORKS = _keyed("api.fireworks.ai/inference/v1", "FIREWORKS")
_OPENAI = _keyed("api.openai.com/v1", "OPENAI")

# Under the names that OpenCode and Hermes use. Of two that share a variable, the usual is first.
PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com", ["ANTHROPIC_API_KEY"], ["platform.claude.com"]
    ),
    "openai": _OPENAI._replace(login_hosts=_CHATGPT),
    "openai-api": _OPENAI,
    "openai-codex": Provider("https://chatgpt.com/backend-api/codex", (), _CHATGPT),
    "copilot": _COPILOT,
    "github-copilot": _COPILOT,
    "google": _GOOGLE,
    "gemini": _GOOGLE,
    "alibaba": _keyed("dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE"),
    "alibaba-cn": _keyed("dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE"),
    "cerebras": _keyed("api.cerebras.ai/v1", "CEREBRAS"),
    "deepinfra": _keyed("api.deepinfra.com/v1/openai", "DEEPINFRA"),
    "deepseek": _keyed("api.deepseek.com/v1", "DEEPSEEK"),
    "fireworks": _FIREWORKS,
    "fireworks-ai": _FIREWORKS,
    "groq": _keyed("api.groq.com/openai/v1", "GROQ"),
    "huggingface": Provider("https://router.huggingface.co/v1", ["HF_TOKEN"]),
    "lmstudio": Provider("http://127.0.0.1:1234/v1", ["LMSTUDIO_API_KEY", "LM_API_KEY"]),
    "minimax": _keyed("api.minimax.io/anthropic", "MINIMAX"),
    "mistral": _keyed("api.mistral.ai/v1", "MISTRAL"),
    "moonshotai": _keyed("api.moonshot.ai/v1", "MOONSHOT"),
    "moonshotai-cn": _keyed("api.moonshot.cn/v1", "MOONSHOT"),
    "nous": Provider("https://inference-api.nousresearch.com/v1", (), ["portal.nousresearch.com"]),
    "nvidia": _keyed("integrate.api.nvidia.com/v1", "NVIDIA"),
    "ollama-cloud": _keyed("ollama.com/v1", "OLLAMA"),
    "opencode": _keyed("opencode.ai", "OPENCODE"),
    "opencode-go": _keyed("opencode.ai", "OPENCODE_GO", "OPENCODE"),
    "opencode-zen": _keyed("opencode.ai", "OPENCODE_ZEN"),
    "openrouter": _keyed("openrouter.ai/api/v1", "OPENROUTER"),
    "togetherai": _keyed("api.together.xyz/v1", "TOGETHER"),
    "xai": _keyed("api.x.ai/v1", "XAI"),
    "zai": _keyed("api.z.ai/api/paas/v4", "ZHIPU", "ZAI", "GLM", "Z_AI"),
    "zai-coding-plan": _keyed("api.z.ai/api/coding/paas/v4", "ZHIPU"),
    "zhipuai": _keyed("open.bigmodel.cn/api/paas/v4", "ZHIPU"),
}
# A project's own programs use these for much besides a model.
_GENERAL_VARIABLES = ("HF_TOKEN", "GOOGLE_API_KEY")


def hosts_of_provider(name: str) -> list[str]:
    """Its API's host and those of a login. None for an unknown provider, or a local one."""
    provider = PROVIDERS.get(name)
    if not provider or not provider.url.startswith("https:"):
        return []
    return list(dict.fromkeys([provider.url.split("/")[2], *provider.login_hosts]))


def other_routes(named: Iterable[ModelRoute], *places: Mapping[str, str]) -> Iterator[ModelRoute]:
    """A route for each key in `places` that none of `named` uses. The agent would find it too."""
    taken = {key for route in named for key in route.keys}
    for name, provider in PROVIDERS.items():
        variables = [it for it in provider.variables if it not in _GENERAL_VARIABLES]
        if keys := [key for key in values(variables, *places) if key not in taken]:
            taken.update(keys)
            yield ModelRoute(provider.url, keys, provider=name)
