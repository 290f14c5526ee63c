import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agent_box.core import profiles
from agent_box.core.agents import AGENT_TYPES, agent_for
from agent_box.core.database import schema
from agent_box.text.messages import for_window
from agent_box_protocol import BoxError
from tests.support.box import AGENT_BOX
from tests.support.tmux import terminal


def toml(box, name="work"):
    return box.home / "profiles" / name / "profile.toml"


def make(home, name="work", **params):
    return profiles.create(home, {"name": name, "agent_type": "cc", **params})


@pytest.mark.parametrize("agent_type", [kind for kind in AGENT_TYPES if kind != "acp"])
def test_create_makes_the_agents_folders_at_once(box, home, agent_type):
    make(home, agent_type=agent_type.upper())
    assert set(os.listdir(toml(box).parent)) == {"profile.toml", *agent_for(agent_type).state}


def test_create_records_variables_options_and_path_and_says_what_is_next(box, home):
    flags = ["--env", "KEY", "--timeout", "10m", "--memory", "2G", "--ro", "."]
    made = box.cli("create", "工作", "--type", "claude", *flags, env={"KEY": "hunter2"})
    assert "agent-box login '工作'" in made.stdout
    assert "npm install -g @anthropic-ai/claude-code" in made.stderr
    profile = profiles.load(home, "工作")
    assert (profile.env, profile.path) == ({"KEY": "hunter2"}, box.env["PATH"])
    wanted = {"timeout_ms": 600_000, "memory_bytes": 2**31, "ro": [str(box.project)]}
    assert profile.options == wanted
    assert 'timeout = "10m"' in toml(box, "工作").read_text()
    assert stat.S_IMODE(toml(box, "工作").stat().st_mode) == 0o600
    for command in (["show", "工作"], ["profile", "show", "工作", "--json"], ["list", "--json"]):
        shown = box.cli(*command).stdout
        assert "KEY" in shown
        assert "hunter2" not in shown
    assert "hunter2" not in repr(profile)
    assert not (box.home / "supervisor.lock").exists()


@pytest.mark.parametrize(
    "params",
    [
        *({"name": name} for name in ("", ".a", "..", "a/b", "a\\b", "a b", "a\x1b", "a" * 65)),
        {"name": "host"},
        {"name": "😀" * 64},
        {"agent_type": "unheard"},
        {"env": {"1X": "y"}},
        {"env": {"X": "a\0"}},
        {"env": {"X": "\udcff"}},
        {"options": {"timeout_ms": 0}},
        {"options": {"ro": ["relative"]}},
        {"options": {"allow_hosts": ["not a host"]}},
        {"copy_from": "nobody"},
    ],
)
def test_a_refused_profile_leaves_nothing(box, home, params):
    with pytest.raises(BoxError) as caught:
        make(home, **params)
    assert caught.value.kind in ("invalid", "not_found")
    assert not list(box.home.glob("profiles/*"))


def test_of_simultaneous_creates_one_wins(home):
    def attempt(number):
        try:
            return make(home, description=str(number))["description"]
        except BoxError as error:
            return error.kind

    with ThreadPoolExecutor(6) as pool:
        winner, *others = sorted(pool.map(attempt, range(6)))
    assert others == ["conflict"] * 5
    assert profiles.load(home, "work").description == winner


def test_simultaneous_edits_lose_nothing(home):
    make(home)
    edits = [{"name": "work", "env": {f"V{n}": "x"}} for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda edit: profiles.update(home, edit), edits))
    assert len(profiles.load(home, "work").env) == 8


@pytest.mark.parametrize("value", ['a"b\\', "two\nlines\r\n", "\x1b[0m\x7f\t", "'''", "值", ""])
def test_any_text_survives_as_a_value(home, value):
    make(home, env={"V": value})
    assert profiles.load(home, "work").env == {"V": value}


def test_edits_keep_comments_and_spelling(box, home):
    make(home)
    toml(box).write_text(
        '# mine\nagent_type = "Claude"\n[env]\nA = 1  # one\nB = "b"\n\n'
        '[options]\ntimeout = "1.5 hours"  # long\nro = "~/notes"\nmodel = "m"\n'
    )
    box.cli("edit", "work", "--unset", "B", "--env", "C=c", "--clear", "model", "--memory", "1G")
    assert toml(box).read_text() == (
        '# mine\nagent_type = "Claude"\n[env]\nA = 1  # one\nC = "c"\n\n'
        '[options]\ntimeout = "1.5 hours"  # long\nro = "~/notes"\nmemory = "1G"\n'
    )
    edited = box.json("edit", "work", "--ro", "/usr")
    assert edited["options"]["ro"] == [f"{box.user_home}/notes", "/usr"]
    assert "It has: A, C" in box.cli("edit", "work", "--unset", "B", code=2).stderr


def test_a_file_saved_on_windows_reads_and_edits_the_same(box, home):
    make(home)
    toml(box).write_bytes(b'\xef\xbb\xbfagent_type = "CC"\r\n\r\n[options]\r\nnet = "None"\r\n')
    edited = profiles.update(home, {"name": "work", "env": {"A": "a"}, "description": "d"})
    assert (edited["agent_type"], edited["options"]) == ("cc", {"net": "none"})
    assert (list(edited["env"]), edited["description"]) == (["A"], "d")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[options]\ntimeout = 10m", "line 3"),
        ('[options]\ntimeout = "soon"', "line 3: timeout is wrong. 'soon' is not a length"),
        ('[options]\ntimout = "1m"', "line 3: there is no setting 'timout'. Did you mean timeout?"),
        ('timeout = "1m"', "line 2: timeout belongs under the line [options]"),
        ('[env]\ntimeout = "1m"', "line 3: timeout belongs under the line [options]"),
        (
            '[options]\nnet = "off"',
            "line 3: net is wrong. Use one of: none, allow, standard, public, host",
        ),
        ("[options]\nmemory = 512", "line 3: memory is wrong. '512' needs a unit"),
        ('[options]\nrw = ["src"]', "line 3: rw is wrong. 'src' is relative"),
        ('[env]\nKEY = ["hunter2"]', "line 3: KEY is wrong"),
        ("[env]\nKEY = hunter2", 'name = "text"'),
        ("[env]\nKEY = \u201chunter2\u201d", "left double quotation mark"),
        ('[env]\nKEY =\xa0"hunter2"', "no-break space"),
        ('[env]\nKEY = "C:\\Users\\hunter2"', "single quotes"),
        ('[env]\nKEY = """hunter2', "end of document"),
        ("env = 3", "line 2: env is wrong"),
    ],
)
def test_a_mistake_is_named_and_spares_the_others(box, home, text, cause):
    make(home)
    make(home, "other")
    toml(box).write_text(f'agent_type = "cc"\n{text}\n')
    other, work = profiles.list_profiles(home)
    assert other["error"] is None
    assert str(toml(box)) in work["error"]
    assert cause in work["error"]
    assert "hunter2" not in work["error"]


def test_the_commands_report_a_broken_profile_and_leave_it_as_it_is(box, home):
    make(home)
    toml(box).write_text('agent_type = "clod"\n')
    assert "line 1" in box.cli("list").stderr
    for command in (["show", "work"], ["launch", "work"], ["edit", "work", "--env", "A=1"]):
        assert "line 1" in box.cli(*command, code=2).stderr
    assert toml(box).read_text() == 'agent_type = "clod"\n'
    box.cli("delete", "work", "--yes")
    assert box.json("list") == []


def test_the_editors_work_is_checked_and_kept(box, home):
    make(home)
    box.script("append", 'printf "%s\\n" "$1" >>"$2"; chmod 644 "$2"')
    edited = box.json("edit", "work", env={"EDITOR": "append timeout=60"})
    assert edited["options"] == {"timeout_ms": 60_000}
    assert stat.S_IMODE(toml(box).stat().st_mode) == 0o600
    refused = box.cli("edit", "work", env={"EDITOR": "append oops"}, code=2)
    assert f"line {len(toml(box).read_text().splitlines())}" in refused.stderr
    assert toml(box).read_text().endswith("oops\n")
    assert "no terminal" in box.cli("edit", "work", code=2).stderr


def test_delete_asks_first(box, home):
    make(home)
    assert "--yes" in box.cli("delete", "work", code=1).stderr
    with terminal(box) as screen:
        for answer, said, kept in (("n", "Nothing was deleted", True), ("y", "Deleted", False)):
            screen.type(f"clear; {AGENT_BOX} delete work")
            screen.expect("[y/N]")
            screen.type(answer)
            screen.expect(said)
            assert toml(box).exists() == kept
            screen.type("clear; echo cle''ared")
            screen.expect("cleared")


def test_delete_removes_what_a_worker_left_and_follows_no_link(box, home):
    make(home)
    (box.project / "mine").write_text("kept")
    box.project.chmod(0o755)
    locked = toml(box).parent / "dot-claude/locked"
    locked.mkdir()
    (locked / "link").symlink_to(box.project)
    subprocess.run(["mkdir", "-p", "d/" * 1500], cwd=locked, check=True)
    locked.chmod(0o500)
    profiles.delete(home, "work")
    assert os.listdir(home.profiles) == []
    assert (box.project / "mine").read_text() == "kept"
    assert stat.S_IMODE(box.project.stat().st_mode) == 0o755


def test_delete_refuses_while_a_worker_uses_it(box, home):
    make(home)
    worker = box.start("sleep 999", profile="work")
    with pytest.raises(BoxError) as caught:
        profiles.delete(home, "work")
    assert (caught.value.kind, caught.value.data) == ("conflict", {"running": [worker]})
    assert f"cancel {worker}" in box.cli("delete", "work", "--yes", code=1).stderr
    box.call("worker.cancel", id=worker)
    box.cli("delete", "work", "--yes")
    assert [row["profile"] for row in box.json("sessions")] == ["work"]


def test_usage_is_summed_and_says_when_it_is_partial(box, home):
    def spend(agent_type, *usage):
        with closing(schema.connect(home)) as db:
            number = db.execute(
                "INSERT INTO sessions (profile, agent_type, launched_at) VALUES ('work', ?, '')",
                (agent_type,),
            ).lastrowid
            db.execute(
                "INSERT INTO workers (id, task, state, wait, title, timeout_ms, input_tokens, "
                "output_tokens, cost_usd) VALUES (?, 1, 'done', 'seen', '', 1, ?, ?, ?)",
                (number, *usage),
            )
        info = profiles.show(home, "work")
        return tuple(info["usage"].values()), info["usage_partial"]

    make(home)
    assert spend("cc", 10, 1, None) == ((10, 1, None), [])
    assert spend("command", None, None, None) == ((10, 1, None), [])
    assert "at least" not in box.cli("list").stdout
    assert spend("cc", 20, 2, 0.5) == ((30, 3, 0.5), ["cost_usd"])
    assert "at least" in box.cli("list").stdout
    assert "not counting" in box.cli("show", "work").stdout


def test_a_damaged_history_does_not_hide_the_profiles(box, home):
    make(home)
    (box.home / "sessions.db").write_text("not a database, " * 99)
    [info] = profiles.list_profiles(home)
    assert info["agent_type"] == "cc"
    assert "damaged" in info["warnings"][0]


def test_through_a_relay_nothing_here_is_touched(box):
    here = box.root / "here"
    via = f"env AGENT_BOX_HOME={box.home} {AGENT_BOX} relay"
    env = {"AGENT_BOX_HOME": str(here), "AGENT_BOX_VIA": via}
    box.cli("create", "far", "--type", "codex", "--env", "A=1", env=env)
    box.cli("profile", "edit", "far", "--unset", "A", "--env", "B=2", "--model", "m", env=env)
    [info] = box.json("list", env=env)
    assert (list(info["env"]), info["options"]) == (["B"], {"model": "m"})
    assert info == box.json("show", "far")
    worker = box.finish("exit 3")
    assert box.json("sessions", env=env) == box.json("sessions") != []
    assert box.cli("sessions", "--cleanup", env=env).stdout == "0\n"
    assert box.cli("sessions", "--exit", worker["id"], 0, env=env).stdout == "ok\n"
    box.cli("delete", "far", "--yes", env=env)
    assert box.json("list") == []
    assert not here.exists()


def test_the_supervisor_need_not_hold_the_editing_libraries():
    code = "import sys, agent_box.core.profiles; print({'tomlkit', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_mistake_in_the_file_is_translated_with_its_cause(box, home, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    make(home)
    toml(box).write_text('agent_type = "Vol. II"\n')
    error = for_window(profiles.show(home, "work")["error"])
    assert "agent_type 有误。未知的智能体类型 'Vol. II'。" in error
