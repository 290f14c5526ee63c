import json
import os
import tomllib

import pytest
import yaml

from agent_box.core import profiles
from agent_box.core.profiles import copying
from agent_box.core.profiles.secret_removal import without_secrets
from agent_box.core.settings.secrets import is_secret
from agent_box_protocol import BoxError
from tests.support.earlier import snapshot

SECRET = "hunter2hunter2"


def write(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def copy(box, home, source, agent_type="cc"):
    """The new profile's files, and its warnings."""
    info = profiles.create(home, {"name": "new", "agent_type": agent_type, "copy_from": source})
    folder = box.home / "profiles/new"
    assert not any(path.is_symlink() for path in folder.rglob("*"))
    files = {str(p.relative_to(folder)): text.decode() for p, (text, _) in snapshot(folder).items()}
    assert SECRET not in str(files) + str(info)
    return files, "\n".join(info["warnings"])


@pytest.mark.fault(23)
@pytest.mark.parametrize(
    ("agent_type", "files", "copied", "parse", "kept"),
    [
        (
            "cc",
            {
                ".claude/settings.json": json.dumps(
                    {"env": {"ANTHROPIC_AUTH_TOKEN": SECRET, "MAX_THINKING_TOKENS": "9"}}
                ),
                ".claude/.credentials.json": SECRET,
                ".claude/projects/a/b.jsonl": SECRET,
                ".claude/skills/a/.env": SECRET,
                ".claude/skills/a/id_rsa": SECRET,
                ".claude.json": SECRET,
            },
            "dot-claude/settings.json",
            json.loads,
            {"env": {"MAX_THINKING_TOKENS": "9"}},
        ),
        (
            "codex",
            {
                ".codex/config.toml": '[p]\nenv_key = "K"\n'
                f'experimental_bearer_token = "{SECRET}"\n'
                f'http_headers = {{ X-Who = "{SECRET}" }}\n# api_key = "{SECRET}"\n'
                f'[m]\nargs = ["serve", "--api-key", "{SECRET}", "-v"]\n',
                ".codex/auth.json": SECRET,
            },
            "dot-codex/config.toml",
            tomllib.loads,
            {"p": {"env_key": "K", "http_headers": {}}, "m": {"args": ["serve", "-v"]}},
        ),
        (
            "opencode",
            {
                ".config/opencode/opencode.jsonc": '\ufeff{"u": "http://a//b", // note\r\n'
                f'"a": {{"apiKey": "{SECRET}",}}, /* x */ "b": {{"apiKey": "{{env:K}}"}}}}',
                ".local/share/opencode/auth.json": SECRET,
            },
            "dot-opencode/opencode.jsonc",
            json.loads,
            {"u": "http://a//b", "a": {}, "b": {"apiKey": "{env:K}"}},
        ),
        (
            "hermes",
            {
                ".hermes/config.yaml": f"a:\n  api_key: {SECRET}\nb:\n- api_key: ${{K}}\n",
                ".hermes/.env": SECRET,
            },
            "dot-hermes/config.yaml",
            yaml.safe_load,
            {"a": {}, "b": [{"api_key": "${K}"}]},
        ),
    ],
)
def test_the_hosts_settings_come_without_its_login(
    box, home, agent_type, files, copied, parse, kept
):
    write(box.user_home, files)
    before = snapshot(box.user_home)
    made, warnings = copy(box, home, "host", agent_type)
    assert set(made) == {"profile.toml", copied}
    assert parse(made[copied]) == kept
    assert "as a login or key" in warnings
    assert before.items() <= snapshot(box.user_home).items()


@pytest.mark.fault(23)
def test_a_profiles_variables_come_without_its_keys(box, home):
    env = {"ANTHROPIC_BASE_URL": "https://a.example", "ANTHROPIC_API_KEY": SECRET}
    env |= {"DATABASE": f"postgres://me:{SECRET}@db/x", "ODD": f"sk-{SECRET}"}
    old = {"name": "old", "agent_type": "cc", "env": env, "options": {"model": "m"}}
    profiles.create(home, old)
    write(box.home / "profiles/old/dot-claude", {".credentials.json": SECRET, "CLAUDE.md": "hi"})
    files, warnings = copy(box, home, "old")
    assert files["dot-claude/CLAUDE.md"] == "hi"
    new = profiles.load(home, "new")
    assert (new.env, new.options) == ({"ANTHROPIC_BASE_URL": "https://a.example"}, {"model": "m"})
    assert "ANTHROPIC_API_KEY, DATABASE, ODD" in warnings
    assert box.json("create", "third", "--from", "old")["agent_type"] == "cc"
    assert "--type cc" in box.cli("create", "x", "--type=dsh", "--from=old", code=2).stderr


@pytest.mark.fault(26)
def test_linked_dotfiles_are_copied_as_content(box, home):
    write(box.user_home, {"dotfiles/s.json": "{}", "dotfiles/skills/a/run.sh": "true"})
    skill = box.user_home / "dotfiles/skills/a"
    (skill / "run.sh").chmod(0o755)
    (skill / "loop").symlink_to("..")
    claude = box.user_home / ".claude"
    claude.mkdir()
    (claude / "settings.json").symlink_to("../dotfiles/s.json")
    (claude / "skills").symlink_to(box.user_home / "dotfiles/skills")
    (claude / "CLAUDE.md").symlink_to("nowhere")
    files, warnings = copy(box, home, "host")
    assert set(files) == {"profile.toml", "dot-claude/settings.json", "dot-claude/skills/a/run.sh"}
    assert os.access(box.home / "profiles/new/dot-claude/skills/a/run.sh", os.X_OK)
    assert "CLAUDE.md' was not copied: it is a link to something that does not exist" in warnings
    assert "loop' was not copied" in warnings


def test_links_in_another_profile_are_never_followed(box, home):
    profiles.create(home, {"name": "old", "agent_type": "cc"})
    write(box.user_home, {"private/notes": SECRET})
    claude = box.home / "profiles/old/dot-claude"
    (claude / "agents").mkdir()
    (claude / "agents/a.md").symlink_to(box.user_home / "private/notes")
    (claude / "CLAUDE.md").symlink_to(box.user_home / "private/notes")
    (claude / "skills").symlink_to(box.user_home / "private")
    os.mkfifo(claude / "settings.json")
    files, warnings = copy(box, home, "old")
    assert set(files) == {"profile.toml"}
    assert warnings.count("which a worker may have made") == 3
    assert "neither a file nor a folder" in warnings


def test_settings_that_cannot_be_checked_stay_behind(box, home):
    write(box.user_home, {".claude/settings.json": f'{{"token": "{SECRET}"'})
    assert "cannot be checked for keys" in copy(box, home, "host")[1]


def test_a_moved_host_folder_is_found(box, home, monkeypatch):
    write(box.user_home, {"elsewhere/AGENTS.md": "hi"})
    monkeypatch.setenv("CODEX_HOME", str(box.user_home / "elsewhere"))
    assert copy(box, home, "host", "codex")[0]["dot-codex/AGENTS.md"] == "hi"


def test_an_empty_host_says_so(box, home):
    assert "nothing to copy" in copy(box, home, "host")[1]


def test_too_much_to_copy_is_refused_whole(box, home):
    write(box.user_home, {".claude/skills/big": ""})
    os.truncate(box.user_home / ".claude/skills/big", copying.MAX_BYTES)
    with pytest.raises(BoxError, match="skills/big"):
        copy(box, home, "host")
    assert os.listdir(home.profiles) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.toml", b'# why\nmodel = "m"  # this one\n'),
        ("config.yaml", b"# why\nmax_tokens: 5\napi_key: ''\n"),
        ("keybindings.json", b'[{"key":"ctrl+k"}]'),
        ("settings.json", b'{"permissions":{"deny":["Read(./secrets/**)"]}}'),
    ],
)
def test_settings_without_keys_are_copied_byte_for_byte(name, content):
    assert without_secrets(name, content) == (content, [])


@pytest.mark.parametrize(
    "name", ["GH_TOKEN", "apiKeyHelper", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "X-Api-Key"]
)
def test_names_of_secrets(name):
    assert is_secret(name, "value")
