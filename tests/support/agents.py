"""Real agents on a scripted model. Mark tests that use them with `pytest.mark.agents`.

with scripted_model() as model:
    profile = agent_profile(box, "cc", model)
    worker = box.finish(profile=profile, prompt="RUN: echo hi > a.txt")
"""

import json
import shutil
import socket
from pathlib import Path

from .scripted_model import scripted_model

__all__ = ["AGENTS_BIN", "agent_profile", "scripted_model", "use_real_agents"]

AGENTS_BIN = Path(__file__).parents[2] / ".tools/agents/bin"
KEY = "dummy-key-4f9c2e71b8"
# After its turn, Qwen Code asks the model for memories and exits without waiting for the reply.
# Whether that request is sent or answered in time is chance, so no test could count requests.
QWEN_FILES = {"dot-qwen/settings.json": json.dumps({"memory": {"enableManagedAutoMemory": False}})}


def use_real_agents(box):
    """Put the real agents on this user's PATH, after any stubs."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], f"real agents run only under scripts/offline, not {interfaces}"
    assert (AGENTS_BIN.parent / "pins").exists(), "run scripts/install-agents first"
    stubs, _, rest = box.env["PATH"].partition(":")
    if str(AGENTS_BIN) not in rest:
        box.env["PATH"] = f"{stubs}:{AGENTS_BIN}:{rest}"


def recent_node():
    return shutil.which(
        "node", path=f"{AGENTS_BIN.parent.resolve()}/node/bin:/usr/local/bin:/usr/bin"
    )


def setup(agent_type, url):
    """The variables and the files in its profile that point an agent at `url`."""
    match agent_type:
        case "cc":
            return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}, {}
        case "dsh":
            return {"DEEPSEEK_BASE_URL": url, "DEEPSEEK_API_KEY": KEY}, {}
        case "codex":
            config = (
                'model_provider = "scripted"\n[analytics]\nenabled = false\n'
                '[model_providers.scripted]\nname = "scripted"\nenv_key = "MODEL_API_KEY"\n'
                f'base_url = "{url}/v1"\n'
            )
            return {"MODEL_API_KEY": KEY}, {"dot-codex/config.toml": config}
        case "opencode":
            model = {
                "cost": {"input": 4, "output": 20},
                "limit": {"context": 900000, "output": 900},
            }
            provider = {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{url}/v1", "apiKey": "{env:MODEL_API_KEY}"},
                "models": {"first": model, "second": model},
            }
            config = json.dumps({"model": "scripted/first", "provider": {"scripted": provider}})
            return {"MODEL_API_KEY": KEY}, {"dot-opencode/opencode.json": config}
        case "hermes":
            config = (
                "model:\n  provider: custom\n  default: first\n"
                f"  base_url: {url}/v1\n  api_key: ${{MODEL_API_KEY}}\n"
            )
            return {"MODEL_API_KEY": KEY}, {"dot-hermes/config.yaml": config}
        case "gemini":
            # With no model named, it would first ask a model to choose one.
            env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}
            return env | {"GEMINI_MODEL": "gemini-2.5-pro"}, {}
        case "qwen":
            env = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY}
            return env | {"OPENAI_MODEL": "first"}, QWEN_FILES
        case "copilot":
            env = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": KEY}
            return env | {"COPILOT_MODEL": "first"}, {}
        case "acp":  # Kimi Code stands for the agents that have no adapter.
            env = {"KIMI_MODEL_BASE_URL": f"{url}/v1", "KIMI_MODEL_API_KEY": KEY}
            return env | {"KIMI_MODEL_NAME": "first", "KIMI_MODEL_PROVIDER_TYPE": "openai"}, {}
    raise ValueError(agent_type)


def agent_profile(box, agent_type, model, name=None):
    """Create a profile whose real agent talks to `model`, and return its name."""
    use_real_agents(box)
    name = name or agent_type
    env, files = setup(agent_type, model.url)
    flags = ["--type", agent_type]
    if agent_type == "acp":
        # It needs a newer Node.js than some systems have.
        command = f"{recent_node()} {(AGENTS_BIN / 'kimi').resolve()} acp"
        flags = ["--type", "acp", "--command", command, "--state", "~/.kimi-code"]
        flags += ["--ro", AGENTS_BIN.parent.resolve()]
    box.cli("create", name, *flags, *(f"--env={key}" for key in env), env=env)
    for path, text in files.items():
        (box.home / "profiles" / name / path).write_text(text)
    return name


SECRET = "4f9c2e71b8d05a63" * 2
OPENCODE = json.dumps({"model": "anthropic/claude-sonnet-4-5"})
HERMES = "model:\n  provider: openrouter\n  default: anthropic/claude-sonnet-4.5\n"
# The host, the variable for the key, how such a key starts, other variables, and config files.
USUAL = {
    "cc": ("api.anthropic.com", "ANTHROPIC_API_KEY", "sk-ant-api03-", {}, {}),
    "codex": ("api.openai.com", "CODEX_API_KEY", "sk-proj-", {}, {}),
    "opencode": (
        *("api.anthropic.com", "ANTHROPIC_API_KEY", "sk-ant-api03-", {}),
        {"dot-opencode/opencode.json": OPENCODE},
    ),
    "hermes": (
        *("openrouter.ai", "OPENROUTER_API_KEY", "sk-or-v1-", {}),
        {"dot-hermes/config.yaml": HERMES},
    ),
    "dsh": ("api.deepseek.com", "DEEPSEEK_API_KEY", "sk-", {}, {}),
    "gemini": (
        *("generativelanguage.googleapis.com", "GEMINI_API_KEY", "AIza"),
        *({"GEMINI_MODEL": "gemini-2.5-pro"}, {}),
    ),
    "qwen": (
        *("dashscope.aliyuncs.com", "OPENAI_API_KEY", "sk-"),
        {
            "OPENAI_BASE_URL": "https://dashscope.aliyuncs.com/compatible-mode/v1",
            "OPENAI_MODEL": "qwen3-coder-plus",
        },
        QWEN_FILES,
    ),
    # GitHub's own models take no key that we could hold.
    "copilot": (
        *("mine.openai.azure.com", "COPILOT_PROVIDER_API_KEY", ""),
        {
            "COPILOT_PROVIDER_BASE_URL": "https://mine.openai.azure.com",
            "COPILOT_PROVIDER_TYPE": "azure",
            "COPILOT_MODEL": "gpt-4.1",
        },
        {},
    ),
}


def usual_profile(box, kind, name):
    """Create a profile whose real agent has a key for its usual provider, and return its name."""
    _, variable, start, env, files = USUAL[kind]
    use_real_agents(box)
    env = env | {variable: start + SECRET}
    box.cli("create", name, "--type", kind, *(f"--env={it}" for it in env), env=env)
    for path, text in files.items():
        (box.home / "profiles" / name / path).write_text(text)
    return name
