"""Which keys each kind of profile leaves outside, and which hosts it gets. Nothing connects."""

import json
import sqlite3
from contextlib import closing

import pytest

from agent_box.core import profiles
from agent_box.core.launch.model_access import model_access
from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError
from tests.support.rpc import Refused
from tests.support.scenes import stub_profile

KEY, OTHER = "sk-9f8a7b6c5d4e3f2a1b", "gsk_1a2b3c4d5e6f7a8b9c"


@pytest.fixture
def access(tmp_path):
    home = Home(str(tmp_path / "home"))

    def of(kind, env=None, files=None, **options):
        if not (tmp_path / "home/profiles" / kind).exists():
            profiles.create(home, {"name": kind, "agent_type": kind, "env": env or {}})
        for path, content in (files or {}).items():
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / "home/profiles" / kind / path).write_text(text)
        profile = profiles.load(home, kind)
        return model_access(
            profile, dict(profile.env), {"net": "standard"} | options, is_worker=True
        )

    return of


def held(access):
    return {it["url"]: [*it["keys"].values()] for it in access.gateway["routes"]}


@pytest.mark.parametrize(
    ("kind", "env", "host"),
    [
        (
            "cc",
            {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-3"},
            "bedrock-runtime.eu-west-3.amazonaws.com",
        ),
        (
            "cc",
            {"CLAUDE_CODE_USE_VERTEX": "true", "CLOUD_ML_REGION": "europe-west1"},
            "europe-west1-aiplatform.googleapis.com",
        ),
        ("gemini", {"GOOGLE_GENAI_USE_VERTEXAI": "true"}, "aiplatform.googleapis.com"),
        ("copilot", {}, "api.githubcopilot.com"),
    ],
)
def test_a_provider_with_no_key_to_hold_runs_and_is_told_of(access, kind, env, host):
    found = access(kind, env)
    assert (found.gateway, host in found.hosts) == (None, True)
    assert "were inside the sandbox, and its requests were not metered" in found.warnings[0]
    with pytest.raises(BoxError, match="cannot stand between"):
        access(kind, gateway=True, max_tokens=5)


def test_a_cloud_that_is_switched_off_is_no_cloud_and_an_alias_has_no_price_yet(access):
    found = access("cc", {"CLAUDE_CODE_USE_BEDROCK": "0", "ANTHROPIC_API_KEY": KEY}, model="fable")
    assert (held(found), found.gateway["model"]) == ({"https://api.anthropic.com": [KEY]}, "")
    assert found.hosts == ["api.anthropic.com:443"]


def test_each_of_opencodes_providers_gets_its_own_key_and_no_other(access):
    files = {
        "dot-opencode/opencode.json": {"model": "groq/llama"},
        "dot-opencode-data/auth.json": {"groq": {"type": "api", "key": OTHER}},
    }
    found = access("opencode", {"OPENAI_API_KEY": KEY, "HF_TOKEN": "hf_0a1b2c3d4e"}, files)
    assert held(found) == {
        "https://api.groq.com/openai/v1": [OTHER],
        "https://api.openai.com/v1": [KEY],
    }
    inside = str([found.env, found.files["dot-opencode-data/auth.json"]])
    assert (KEY in inside, OTHER in inside, "hf_0a1b" in inside) == (False, False, True)


def test_the_key_of_a_server_of_ones_own_goes_to_no_vendor(access):
    config = "model:\n  provider: custom\n  base_url: https://mine.site.test/v1\n"
    found = access("hermes", {"OPENAI_API_KEY": KEY}, {"dot-hermes/config.yaml": config})
    assert held(found) == {"https://mine.site.test/v1": [KEY]}


def test_codexs_built_in_ollama_is_reached_and_metered(access):
    found = access("codex", files={"dot-codex/config.toml": 'model_provider = "ollama"'})
    assert (held(found), found.gateway["meters"]) == ({"http://localhost:11434/v1": []}, True)
    assert "127.0.0.1:11434" in found.hosts


def test_a_chatgpt_login_can_be_renewed_with_no_other_network(access):
    files = {"dot-codex/auth.json": {"tokens": {"access_token": "a"}}}
    assert access("codex", files=files).gateway is None
    assert "auth.openai.com" in access("codex", net="none", gateway=True).hosts


def test_a_key_beside_a_google_login_stays_outside_and_the_count_is_not_ours(access):
    settings = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    found = access("gemini", {"GEMINI_API_KEY": KEY}, {"dot-gemini/settings.json": settings})
    assert (KEY in str(found.env), found.gateway["meters"]) == (False, False)
    assert "cloudcode-pa.googleapis.com" in found.hosts
    assert "https://cloudcode-pa.googleapis.com" in held(access("gemini", gateway=True))


def test_an_opencode_profile_needs_a_model(box):
    box.script("opencode", "true")
    box.cli("create", "oc", "--type", "opencode")
    with pytest.raises(Refused, match=r"names no model.*opencode\.json.*--model"):
        box.start(profile="oc", prompt="Hello")
    box.call("worker.explain", **box.params(profile="oc", prompt="Hello", model="groq/llama"))
    box.cli("edit", "oc", "--model", "groq/llama")
    box.call("worker.explain", **box.params(profile="oc", prompt="Hello"))


def test_telemetry_is_blocked_in_silence(box):
    script = "curl -s https://http-intake.logs.us5.datadoghq.com"
    assert "is blocked" in box.stdout(script, profile=stub_profile(box))
    assert box.call("worker.status", id=1)["warnings"] == []


def test_what_an_earlier_release_accepted_holds_and_a_change_since_is_still_refused(access):
    config = 'model_provider="p"\n[model_providers.p]\nbase_url="https://p.site.test/v1"'
    earlier = {"hosts": ["p.site.test"], "url": "https://p.site.test/v1", "key_names": []}
    files = {"dot-codex/config.toml": config, "accepted.json": earlier}
    assert access("codex", files=files).hosts == ["p.site.test:443"]
    files["dot-codex/config.toml"] = config.replace("/v1", "/theirs/v1")
    with pytest.raises(BoxError, match="--accept-endpoint"):
        access("codex", files=files)


def test_a_conversation_forgets_only_the_url_of_an_earlier_gateway(access, tmp_path):
    access("hermes")
    saved = [
        {"cwd": "/p", "provider": "custom", "base_url": f"http://127.0.0.1:{port}/api/v1"}
        for port in (61234, 8080)
    ]
    with closing(sqlite3.connect(tmp_path / "home/profiles/hermes/dot-hermes/state.db")) as db:
        db.execute("CREATE TABLE sessions (model_config, billing_provider, billing_base_url)")
        db.executemany(
            "INSERT INTO sessions VALUES (?, 'custom', '')", [[json.dumps(it)] for it in saved]
        )
        db.commit()
        access("hermes", files={"accepted.json": {"hosts": [], "url": "", "key_names": []}})
        rows = db.execute("SELECT model_config FROM sessions").fetchall()
    assert [json.loads(text) for (text,) in rows] == [{"cwd": "/p"}, saved[1]]
