"""The hosts that a private network admits for a profile. Nothing here connects to them."""

import json
import os

import pytest

from agent_box.core.agents import AGENT_TYPES, agent_for
from agent_box.core.settings.allowed_hosts import AllowList

CONFIGS = {
    "cc": ("dot-claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "HERE"}}'),
    "codex": ("dot-codex/config.toml", 'model_provider="x"\n[model_providers.x]\nbase_url="HERE"'),
    "hermes": ("dot-hermes/config.yaml", "model:\n  provider: custom\n  base_url: HERE\n"),
    "opencode": (
        "dot-opencode/opencode.jsonc",
        '{"provider": {"x": {"options": {"baseURL": "HERE", /* a, */ }}}, // mine\n}',
    ),
}
with_config = pytest.mark.parametrize("kind", CONFIGS)


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def configure(folder, kind, url):
    name, text = CONFIGS[kind]
    return write(folder, name, "\ufeff" + text.replace("HERE", url).replace("\n", "\r\n"))


def hosts(folder, kind, **env):
    found = agent_for(kind).endpoints(str(folder), env)
    AllowList(found)
    return found


def test_a_new_profile_gets_its_vendor_and_the_hosts_of_a_subscription(tmp_path):
    assert {kind: hosts(tmp_path, kind) for kind in AGENT_TYPES} == {
        "acp": [],
        "copilot": [
            *("api.githubcopilot.com", "api.github.com"),
            *(f"api.{it}.githubcopilot.com" for it in ("individual", "business", "enterprise")),
        ],
        "gemini": [
            f"{it}.googleapis.com" for it in ("generativelanguage", "cloudcode-pa", "oauth2")
        ],
        "qwen": ["dashscope.aliyuncs.com"],
        "cc": ["api.anthropic.com", "platform.claude.com"],
        "codex": ["api.openai.com", "chatgpt.com", "auth.openai.com"],
        "opencode": ["opencode.ai"],
        "hermes": ["openrouter.ai"],
        "dsh": ["api.deepseek.com"],
    }


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://user:pw@Gateway.example/v1", "gateway.example"),
        ("http://127.0.0.1:8080", "127.0.0.1:8080"),
        ("http://[::1]/", "[::1]:80"),
        ("https://127.0.0.1/", "127.0.0.1:443"),
        ("http://localhost:4000", "127.0.0.1:4000"),
    ],
)
def test_a_variable_may_name_any_host(tmp_path, url, host):
    assert host in hosts(tmp_path, "cc", ANTHROPIC_BASE_URL=url)
    assert host in hosts(tmp_path, "dsh", DEEPSEEK_BASE_URL=url)


@with_config
def test_a_config_file_may_name_a_public_host(tmp_path, kind):
    configure(tmp_path, kind, "https://gateway.example:8443/v1")
    assert hosts(tmp_path, kind) == ["gateway.example:8443"]


@with_config
@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1:22",
        "localhost",
        "[::1]",
        "10.0.0.5",
        "127.1",
        "a.0x7f",
        "*.example",
        "a.example:0",
    ],
)
def test_a_config_file_admits_no_address_or_wildcard(tmp_path, kind, host):
    usual = hosts(tmp_path, kind)
    configure(tmp_path, kind, f"http://{host}/v1")
    assert hosts(tmp_path, kind) in ([], usual)


@pytest.mark.parametrize(("kind", "pointer"), [("opencode", "{env:%s}"), ("hermes", "${%s}")])
def test_a_config_file_may_point_at_a_base_url_variable_only(tmp_path, kind, pointer):
    env = {"MY_BASE_URL": "http://127.0.0.1:8080/v1", "DATABASE_URL": "http://127.0.0.1:5984"}
    configure(tmp_path, kind, pointer % "MY_BASE_URL")
    assert hosts(tmp_path, kind, **env) == ["127.0.0.1:8080"]
    configure(tmp_path, kind, pointer % "DATABASE_URL")
    assert hosts(tmp_path, kind, **env) == []


@with_config
@pytest.mark.parametrize("damage", ["link", "fifo", "folder", "broken", "deep"])
def test_only_a_plain_config_file_is_read(tmp_path, kind, damage):
    usual = hosts(tmp_path, kind)
    path = configure(tmp_path, kind, "https://gateway.example")
    moved = path.rename(tmp_path / "elsewhere")
    match damage:
        case "link":
            path.symlink_to(moved)
        case "fifo":
            os.mkfifo(path)
        case "folder":
            path.mkdir()
        case "broken":
            path.write_bytes(b'{"\xff: [')
        case "deep":
            path.write_text("[" * 5000)
    assert hosts(tmp_path, kind) == usual


def test_opencode_gets_the_providers_that_it_is_logged_in_to(tmp_path):
    write(tmp_path, "dot-opencode-data/auth.json", json.dumps({"deepseek": {}, "unheard-of": {}}))
    write(tmp_path, "dot-opencode/opencode.json", '{"model": "openrouter/a/b"}')
    assert hosts(tmp_path, "opencode") == ["openrouter.ai", "api.deepseek.com"]


@pytest.mark.parametrize(
    "line",
    [
        "DEEPSEEK_API_KEY=sk-secret # mine",
        "\ufeffexport DEEPSEEK_API_KEY = 'sk-secret'\r",
        '  DEEPSEEK_API_KEY="sk-secret"',
        'DEEPSEEK_API_KEY=sk-secret\nNOTE="one\nDEEPSEEK_API_KEY=quoted\n"',
    ],
)
def test_the_key_in_an_agents_dotenv_file_is_found(tmp_path, line):
    write(tmp_path, "dot-dsh/.env", f"{line}\n")
    assert agent_for("dsh").routes(str(tmp_path), {})[0].keys == ["sk-secret"]
