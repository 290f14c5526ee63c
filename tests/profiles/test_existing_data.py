"""Whoever comes from the earlier launcher finds everything working, and nothing rewritten."""

import os
import shutil
from contextlib import closing

import pytest

from agent_box import sessions
from agent_box.core import database, profiles
from tests.support import earlier
from tests.support.earlier import ADD_SESSION, DESCRIPTION, HISTORY, LOGINS, lay_out, snapshot

every_version = pytest.mark.parametrize("version", ["0.4", "0.5", "1.9"])
LATER = (6, "coder", "codex", "/srv/c", "new", 104, "2025-06-04 08:00:00", None, None)


def rows():
    return [tuple(row.values()) for row in reversed(sessions.fetch_sessions())]


@every_version
def test_profiles_logins_and_history_work_and_nothing_is_rewritten(box, home, version):
    lay_out(box.home, version)
    theirs = snapshot(box.home)
    theirs.pop(box.home / "sessions.db", None)  # 0.4's history is ours from now on

    listed = {info["name"]: (info["agent_type"], info["description"]) for info in box.json("list")}
    assert listed == {name: (kind, DESCRIPTION) for name, (kind, _, _) in LOGINS.items()}
    assert rows() == HISTORY
    assert sessions.latest_cwd_for("决策者") == "/srv/项目"
    assert "决策者" in box.cli("sessions", "--json").stdout
    for name, (_, program, logins) in LOGINS.items():
        box.script(program, f"cd && cat {' '.join(logins.values())}")
        assert box.cli("launch", name).stdout == "".join(f'"{name} {path}"\n' for path in logins)
    assert box.finish("test -s ~/.codex/auth.json", profile="coder")["state"] == "done"
    assert box.json("edit", "coder", "--model", "m")["description"] == DESCRIPTION

    assert [row[0] for row in rows()] == [1, 2, 5, 6, 7, 8, 9, 10]
    assert box.cli("sessions", "--cleanup").stdout == "1\n"
    assert theirs.items() <= snapshot(box.home).items()
    assert not list(box.home.glob("agent-box.db-*"))


@every_version
def test_a_deleted_profile_does_not_come_back(box, home, version):
    lay_out(box.home, version)
    profiles.delete(home, "coder")
    for path in box.home.glob("*.db"):
        path.touch()
    assert "coder" not in [info["name"] for info in profiles.list_profiles(home)]
    again = profiles.create(home, {"name": "coder", "agent_type": "dsh"})
    assert (again["agent_type"], again["description"]) == ("dsh", None)


def test_importing_again_adds_only_what_is_new(box, home):
    lay_out(box.home, "1.9")
    ours = sessions.record_launch("mine", "cc", "/a", "新会话", None)
    with closing(earlier.database(box.home / "agent-box.db")) as old:
        old.execute(ADD_SESSION, LATER)
        old.execute(ADD_SESSION, (7, *LATER[1:]))  # a twin is a session too
        old.execute("UPDATE sessions SET exited_at = launched_at, exit_code = 4 WHERE id = 2")
    for _ in range(2):
        (box.home / "agent-box.db").touch()
        assert [row[0] for row in rows()] == [1, 2, 5, ours, 7, 8]
    assert rows()[1][-1] == 4


def test_rows_that_version_0_5_copied_from_0_4_are_not_doubled(box, home):
    lay_out(box.home, "0.4")
    lay_out(box.home, "0.5")
    assert rows() == HISTORY


def test_rows_still_in_the_wal_file_are_found(box, home):
    crashed = box.root / "crashed"
    lay_out(crashed, "1.9")
    with closing(earlier.database(crashed / "agent-box.db")) as old:
        old.execute(ADD_SESSION, LATER)
        shutil.copytree(crashed, box.home, ignore=shutil.ignore_patterns("*-shm"))
    theirs = snapshot(box.home)
    assert rows()[-1][:5] == (6, "coder", "codex", "/srv/c", "新会话")
    assert theirs.items() <= snapshot(box.home).items()


def test_an_unchanged_source_is_not_read_again(box, home):
    lay_out(box.home, "1.9")
    with database.opened(home) as db:
        statements = []
        db.set_trace_callback(statements.append)
        database.import_earlier(db, home)
    assert len(statements) == 1


def test_a_damaged_source_is_named_and_stops_nothing_else(box, home):
    lay_out(box.home, "1.9")
    (box.home / "agent-box.db").write_text("not a database, " * 99)
    box.cli("create", "new", "--type", "cc")
    assert "agent-box.db could not be read" in box.cli("sessions").stderr
    errors = {info["name"]: info["error"] for info in box.json("list")}
    assert errors["new"] is None
    assert "coder/profile.toml" in errors["coder"]
    mend = {"EDITOR": """sed -i 's/^agent_type.*/agent_type = "codex"/'"""}
    assert box.json("edit", "coder", env=mend)["agent_type"] == "codex"


def test_claude_json_is_copied_inside_only_once(box, home):
    lay_out(box.home, "1.9")
    profile = profiles.load(home, "决策者")
    inside = box.home / "profiles/决策者/dot-claude/.claude.json"
    profiles.prepare_state(profile, "/home/me")
    assert inside.read_text() == '"决策者 dot-claude.json"\n'
    inside.unlink()
    profiles.prepare_state(profile, "/home/me")
    assert not inside.exists()


def test_claude_json_is_not_written_through_a_link(box, home):
    lay_out(box.home, "1.9")
    (box.home / "profiles/决策者/dot-claude/.claude.json").symlink_to(box.project / "target")
    profiles.prepare_state(profiles.load(home, "决策者"), "/home/me")
    assert os.listdir(box.project) == []


def test_hermes_installed_in_its_own_state_folder_still_starts(box, home):
    lay_out(box.home, "1.9")
    venv = box.user_home / ".hermes/hermes-agent/venv"
    (venv / "bin").mkdir(parents=True)
    (venv / "pyvenv.cfg").write_text("home = /usr/bin\n")
    (venv.parent / "source.py").write_text("its source\n")
    (box.user_home / ".hermes/.env").write_text("the host's key\n")
    (venv / "bin/hermes").write_text("#!/bin/sh\ncd ~/.hermes; cat hermes-agent/source.py .env\n")
    (venv / "bin/hermes").chmod(0o755)
    (box.bin / "hermes").symlink_to(venv / "bin/hermes")
    assert box.cli("hermes", "007").stdout == 'its source\n"007 dot-hermes/.env"\n'


@pytest.mark.parametrize(
    ("content", "description", "error"),
    [
        (b"\xef\xbb\xbfagent_type: CC\r\n\r\ndescription: 'a: it''s'\r\n", "a: it's", None),
        (b"agent_type: cc # mine\ndisplay_name: no\n", "no", None),
        (b"agent_type: cc\ndescription: *new* one\n", "*new* one", None),
        (b"name: a\nagent_type: unheard\n", None, "meta.yaml, line 2: Unknown agent type"),
        (b"agent_type: cc\nname: 'a\n", None, "meta.yaml, line 2"),
        (b"", None, "agent_type is missing"),
        (b"\xff\xfea\0", None, "not UTF-8"),
    ],
)
def test_meta_yaml_as_people_have_it(box, home, content, description, error):
    (box.home / "profiles/a").mkdir(parents=True)
    (box.home / "profiles/a/meta.yaml").write_bytes(content)
    info = profiles.show(home, "a")
    assert info["description"] == description
    assert error in info["error"] if error else info["agent_type"] == "cc"
