"""The key stays outside, and goes only where the user said."""

import json

import pytest

from tests.support.rpc import Refused

pytestmark = pytest.mark.usefixtures("profile")


@pytest.fixture
def settings(box, model, key):
    """Claude Code's own settings, with the key and the URL in them and not in the profile."""
    box.cli("edit", "work", "--unset=ANTHROPIC_API_KEY", "--unset=ANTHROPIC_BASE_URL")
    path = box.home / "profiles/work/dot-claude/settings.json"
    path.write_text(
        json.dumps({"env": {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": model.url}})
    )
    return path


READ_SETTINGS = "cat ~/.claude/settings.json"


def test_a_key_in_the_agents_config_moves_out_and_back(box, settings, key):
    before = settings.read_text()
    (settings.parent / "old.log").write_text(f"key: {key}")
    told = box.cli("edit", "work", "--gateway").stderr
    assert "was moved to profile.toml" in told
    assert "dot-claude/old.log" in told
    assert "dot-claude/old.log" in box.cli("edit", "work", "--gateway").stderr
    assert key not in told + settings.read_text() + box.cli("show", "work", "--json").stdout
    assert key not in box.stdout(READ_SETTINGS, profile="work")
    assert key in box.stdout(READ_SETTINGS, profile="work", gateway=False)
    assert "back in" in box.cli("edit", "work", "--no-gateway").stderr
    assert settings.read_text() == before
    assert key not in (box.home / "profiles/work/profile.toml").read_text()
    assert box.json("show", "work")["endpoint"] is None


def test_a_config_that_does_not_parse_is_named_and_its_key_is_not_left_in_sight(box, settings, key):
    settings.write_text(settings.read_text().replace("}}", ",\n}}"))
    told = box.cli("edit", "work", "--gateway").stderr
    told += box.cli("run", "-p", "work", "hello", code=2).stderr
    assert told.count("This does not parse") == told.count("settings.json, line") == 2
    assert key not in told


def test_by_default_a_key_in_the_config_reaches_no_step_and_the_config_stays(box, settings, key):
    before = settings.read_text()
    search = f"grep -rs {key[:9]} ~ /tmp; mv ~/.claude ~/moved; {READ_SETTINGS}; true"
    box.finish(profile="work", prompt=f"RUN {search}", setup=search, check=search)
    printed = (
        box.cli("logs", 1, "--full").stdout + box.cli("exec", 1, "--", "sh", "-c", search).stdout
    )
    assert "stand-in" in printed
    assert key not in printed
    assert settings.read_text() == before


def test_the_agent_cannot_choose_where_the_key_goes_or_admit_a_host(box, settings, model):
    box.script("claude", f"sed -i s,{model.url},https://evil.site.test, ~/.claude/settings.json")
    box.cli("launch", "work")
    for option in ({}, {"net": "host"}, {"allow_hosts": ["evil.site.test"]}, {"gateway": False}):
        with pytest.raises(Refused, match=r"evil\.site\.test.*--accept-endpoint"):
            box.start("true", profile="work", **option)
    assert "evil.site.test" in box.cli("edit", "work", "--gateway", code=1).stderr
    box.stdout("true", profile="work", allow_hosts=["evil.site.test"], gateway=False)
    assert "evil.site.test" in box.cli("edit", "work", "--accept-endpoint").stderr
    box.stdout("true", profile="work", net="allow")


def test_a_recorded_upstream_outlasts_a_change_of_the_config(box, settings, model):
    box.cli("edit", "work", "--gateway")
    settings.write_text(settings.read_text().replace(model.url, "https://evil.site.test"))
    explained = box.json("run", "-p", "work", "--explain", "--net", "allow")
    assert explained["gateway"] == model.url
    assert "evil" not in str(explained["allow_hosts"])
    assert "new endpoint" in explained["warnings"][0]


def test_taking_the_keys_name_out_of_the_config_does_not_bring_it_in(box, model, key):
    box.cli("create", "gpt", "--type", "codex", f"--env=MINE={key}", "--endpoint", model.url)
    config = box.home / "profiles/gpt/dot-codex/config.toml"
    config.write_text(
        'model_provider="p"\n[model_providers.p]\nbase_url="https://p.test"\nenv_key="MINE"'
    )
    for _ in range(2):
        assert "stand-in" in box.stdout("echo $MINE", profile="gpt")
        config.write_text(config.read_text().replace("MINE", "OTHER"))


def test_a_key_given_with_the_run_reaches_no_step_and_no_record(box, key):
    env = {"ANTHROPIC_API_KEY": key}
    worker = box.finish(profile="work", prompt="RUN ask x; env", setup="env", check="env", env=env)
    assert worker["meter"]["requests"] == 1
    printed = box.cli("logs", 1, "--full").stdout + box.cli("exec", 1, "--", "env", env=env).stdout
    assert "ANTHROPIC_API_KEY=" in printed
    assert key not in printed
    holders = [
        p.name for p in box.home.rglob("*") if p.is_file() and key.encode() in p.read_bytes()
    ]
    assert holders == ["profile.toml"]


def test_a_login_is_metered_only_when_that_is_asked_for(box, model, key):
    box.cli("edit", "work", "--unset", "ANTHROPIC_API_KEY")
    worker = box.finish(script := f"ANTHROPIC_API_KEY={key} ask x", profile="work")
    assert (worker["state"], worker.get("meter"), worker["warnings"]) == ("done", None, [])
    worker = box.finish(script, profile="work", gateway=True, net="none")
    assert (worker["state"], worker["meter"]["requests"]) == ("done", 1)
    assert "only counts tokens" in worker["warnings"][0]


def test_an_endpoint_holds_without_the_gateway_too(box, model):
    box.cli("edit", "work", "--no-gateway", "--env=ANTHROPIC_BASE_URL=https://other.site.test")
    box.cli("edit", "work", "--endpoint", f"{model.url}/")
    assert "message_stop" in box.stdout("ask x", profile="work", net="allow")


@pytest.mark.parametrize(
    "url", ["api.site.test", "ftp://site.test", "https://me:hunter2@site.test"]
)
def test_an_endpoint_that_is_no_base_url(box, url):
    said = box.cli("edit", "work", "--endpoint", url, code=2).stderr
    assert "base URL" in said
    assert "hunter2" not in said


@pytest.mark.parametrize("net", ["none", "host"])
def test_a_launch_has_the_gateway_if_its_profile_says_so(box, model, key, net):
    box.script("claude", "env; ask x")
    assert key in box.cli("launch", "work").stdout
    box.cli("edit", "work", "--gateway")
    said = box.cli("launch", "--net", net, "work").stdout
    assert "message_stop" in said
    assert key not in said


@pytest.mark.parametrize("gateway", [{}, {"gateway": False}])
def test_an_endpoint_holds_for_an_agent_that_has_no_variable_for_it(box, model, key, gateway):
    flags = [f"--env=CODEX_API_KEY={key}", f"--endpoint={model.url}/team/v1"]
    box.cli("create", "gpt", "--type", "codex", *flags)
    script = 'curl -sf -H "Authorization: Bearer $CODEX_API_KEY" -d{} https://api.openai.com/v1/responses'
    assert "completed" in box.stdout(script, profile="gpt", **gateway)
    assert model.paths == ["/team/v1/responses"]


def test_a_key_that_is_a_word_is_replaced_only_where_it_is_the_key(box, model):
    options = {"baseURL": model.url, "apiKey": "lmstudio"}
    config = json.dumps({"model": "lmstudio/m", "provider": {"lmstudio": {"options": options}}})
    box.cli("create", "oc", "--type", "opencode")
    (box.home / "profiles/oc/dot-opencode/opencode.json").write_text(config)
    seen = json.loads(box.stdout("cat ~/.config/opencode/opencode.json", profile="oc"))
    assert seen["model"] == "lmstudio/m"
    assert seen["provider"]["lmstudio"]["options"]["apiKey"].endswith("stand-in-key")
