"""`agent-box allow`, what a result says of blocked hosts, and the network that each run gets."""

import shlex
import sqlite3
from contextlib import closing

import pytest

from agent_box.text.messages.proxy import HOST_BLOCKED
from agent_box_supervisor.workers.blocked import from_report, how_to_admit
from tests.support.rpc import output
from tests.support.scenes import GATE, STUB, ended, gate, git, open_gate, repository, stub_profile
from tests.support.sites import fetch, site_behind_proxy


@pytest.fixture(autouse=True)
def site(box):
    with site_behind_proxy(box) as server:
        yield server


def printed(box, number):
    return output(box.events(number)).decode().split()


def network(box, *args, **options):
    found = box.json("run", "--explain", *args, "--", "true", **options)
    return found["net"], [it for it in found["allow_hosts"] if it.endswith(".test")]


def test_it_holds_at_once_for_a_running_worker_and_so_does_removing(box, site):
    both = fetch("a.test", site.at)
    number = box.start(f"{both}; echo one; {GATE}; {both}; echo two; {gate('again')}; {both}")
    box.await_output(number, "one")
    assert "at once for #1" in box.cli("allow", "a.test", site.at).stdout
    open_gate(box)
    box.await_output(number, "two")
    assert box.json("status", number)["blocked"][0]["admitted"]
    assert "agent-box allow" not in box.cli("status", number).stdout
    done = box.json("allow", "--remove", "a.test", site.at)
    assert (done["hosts"], done["removed"], done["workers"]) == ([], ["a.test", site.at], [1])
    open_gate(box, "again")
    assert ended(box, number)["blocked"] == [
        {"target": "a.test:80", "host": "a.test", "reason": "host", "admitted": False}
    ]
    assert printed(box, number) == ["403", "000", "one", "200", "200", "two", "403", "000"]


def test_it_reaches_a_worker_that_has_not_used_its_network_and_its_later_steps(box, site):
    number = box.start(f"echo ready; {GATE}; {fetch(site.at)}", check=f"curl -sf {site.at}")
    box.await_output(number, "ready")
    box.cli("allow", f"localhost:{site.port}")
    open_gate(box)
    assert ended(box, number)["check"]["passed"]
    assert len(site.seen) == 2
    assert box.json("allow")["hosts"] == [site.at, f"[::1]:{site.port}"]


def test_the_list_is_one_projects_and_is_kept_outside_it(box):
    repository(box)
    (box.project / "sub").mkdir()
    git(box, "worktree", "add", "../linked")
    linked, other = box.user_home / "linked", box.user_home / "other"
    other.mkdir()
    # A worker could write this file, but the repository does not point back at it.
    (other / ".git").write_text((linked / ".git").read_text())
    box.cli("allow", "A.test.", cwd=box.project / "sub")
    box.cli("allow", "b.test", "a.test", cwd=linked)
    assert git(box, "status", "--porcelain", "--ignored").stdout == b""
    box.kill_supervisor()
    assert box.cli("allow").stdout == "a.test\nb.test\n"
    assert box.json("allow", "--cwd", other) == {"project": str(other), "hosts": []}
    assert box.stdout(fetch("a.test"), cwd=str(linked)) == "200 "
    assert box.stdout(fetch("a.test"), cwd=str(other)) == "403 "
    clone = box.finish(fetch("b.test"), worktree=True)
    assert printed(box, clone["id"]) == ["200"]
    assert box.json("allow", cwd=clone["cwd"])["project"] == str(box.project)


def test_only_the_standard_and_public_networks_take_the_list(box):
    box.cli("allow", "a.test")
    assert network(box) == ("standard", ["a.test"])
    assert network(box, "--allow-host", "b.test") == ("standard", ["b.test", "a.test"])
    assert network(box, "--net", "public") == ("public", ["a.test"])
    assert network(box, "--net", "allow", "--allow-host", "b.test") == ("allow", ["b.test"])
    assert network(box, "--net", "none") == ("none", [])
    assert network(box, "--scratch") == ("standard", [])
    assert "and a.test" in box.cli("run", "--explain", "--", "true").stdout


def test_it_says_for_which_running_workers_it_changes_nothing(box):
    narrow = box.start(f"{GATE}; {fetch('a.test')}", net="allow")
    box.start(GATE, net="host")
    done = box.cli("allow", "a.test")
    assert "nothing for #1, which reaches only the hosts" in done.stderr
    assert "nothing for #2, which reaches all" in done.stderr
    assert "at once" not in done.stdout
    open_gate(box)
    assert ended(box, narrow)["warnings"][-1].endswith("add --allow-host a.test")
    assert printed(box, narrow) == ["403"]


def test_a_scratch_task_has_no_project(box):
    worker = box.finish(fetch("a.test"), scratch=True)
    assert worker["warnings"] == ["Blocked a.test:80. To admit that, add --allow-host a.test"]
    assert "no project" in box.cli("allow", "a.test", cwd=worker["cwd"], code=2).stderr


def test_a_mistake_changes_nothing(box):
    for wrong, said in (
        ("https://b.test/x", "host alone"),
        ("*", "--net public"),
        ("@nowhere", "@npm"),
        ("localhost", "127.0.0.1:5432"),
    ):
        assert said in box.cli("allow", "a.test", wrong, code=2).stderr
    assert "at most 200" in box.cli("allow", *(f"{n}.test" for n in range(201)), code=2).stderr
    assert "needs the hosts" in box.cli("allow", "--remove", code=2).stderr
    assert "does not have a.test" in box.cli("allow", "--remove", "a.test").stderr
    assert box.json("allow")["hosts"] == []


def test_a_list_that_was_damaged_admits_only_its_sound_lines(box):
    box.cli("allow", "@NPM")
    [file] = (box.home / "allowed-hosts").iterdir()
    file.write_bytes(file.read_bytes() + b"*\n\xff\0\na.test\n")
    assert box.json("allow")["hosts"] == ["@npm", "a.test"]


def test_every_result_names_what_was_refused_once_with_the_command_that_admits_it(box):
    stub_profile(box)
    tries = f"{fetch('a.test', 'b.test', 'a.test')}; curl -s -d x http://github.com/; true"
    run = box.cli("run", "--check", fetch("b.test"), f"RUN {tries}\nREPORT ok")
    box.cli("continue", 1, "-d", f"RUN {tries}\nREPORT ok")
    ended(box, 2)
    command = "agent-box allow a.test b.test github.com"
    whole = (
        "Blocked a.test:80, b.test:80. Refused an upload to github.com:80, where a worker may "
        f"only read. To admit that, run in {box.project}: {command}\n"
    )
    assert run.stderr.count(whole) == 1
    for args in (["inbox"], ["status", 2], ["wait", 2]):
        done = box.cli(*args)
        assert (done.stdout + done.stderr).count(whole) == 1, args
    assert [it["reason"] for it in box.json("status", 2)["blocked"]] == ["host", "host", "upload"]
    box.cli(*shlex.split(command)[1:])
    assert box.finish(fetch("a.test", "b.test"))["blocked"] is None


def test_a_failure_on_a_port_of_the_users_names_the_command_that_admits_it(box, site):
    attempt = ("run", "--", "curl", "-sSf", site.at)
    command = box.cli(*attempt, code=7).stderr.rpartition(f"{box.project}: ")[2]
    assert command == f"agent-box allow {site.at}\n"
    box.cli(*command.split()[1:])
    assert box.cli(*attempt).stderr == ""


def test_a_command_hears_of_one_blocked_host_once(box):
    said = box.cli("run", "--", "sh", "-c", fetch("a.test")).stderr
    assert said.count("agent-box allow a.test") == 1


def test_a_name_that_looks_like_a_flag_stays_a_name(box):
    box.cli("allow", "b.test")
    _, _, command = how_to_admit(["--remove", "b.test", "[::1]:80"], "standard", "/p").partition(
        ": "
    )
    assert box.cli(*shlex.split(command)[1:]).stdout.startswith("Allowed --remove, [::1]:80 for")
    flags = how_to_admit(["--rw", "b.test"], "none", "/p").partition("add ")[2]
    found = box.json("run", "--explain", *shlex.split(flags), "--", "true")
    assert (found["net"], found["allow_hosts"]) == ("allow", ["--rw", "b.test"])


def test_a_flood_of_long_names_leaves_a_short_result_with_a_whole_command(box):
    names = [f"{n}.{'x' * 60}.test" for n in range(120)]
    worker = box.finish(f"curl -s {' '.join(names)}")
    [text] = [it for it in worker["warnings"] if "agent-box allow" in it]
    named = text.partition("agent-box allow ")[2].split()
    assert len(text) < 4000
    assert named == names[: len(named)]
    assert f"{100 - len(named)} more" in text
    assert len(worker["blocked"]) == 100


def test_a_report_whose_name_is_no_host_never_becomes_a_command():
    name = "a.test; rm -r ~"
    assert from_report(HOST_BLOCKED(target=f"{name}:80", pattern=name, quoted=name)) is None


def test_stored_hosts_with_no_mode_stay_the_only_ones(box):
    stub_profile(box, "new", "--allow-host", "a.test")
    stub_profile(box, "old")
    file = box.home / "profiles/old/profile.toml"
    file.write_text('agent_type = "cc"\n[options]\nallow_hosts = ["a.test"]\n')
    assert network(box, "-p", "new") == ("standard", ["a.test"])
    assert network(box, "-p", "old", "--allow-host", "b.test") == ("allow", ["a.test", "b.test"])
    assert box.json("edit", "old", "--allow-host", "b.test")["options"]["net"] == "allow"
    made = box.call("profile.create", name="rpc", agent_type="cc", options={"allow_hosts": ["a"]})
    assert made["options"]["net"] == "standard"


def test_a_stored_task_with_no_mode_goes_on_with_its_hosts_alone(box):
    stub_profile(box)
    box.cli("run", "--allow-host", "a.test", "hi")
    box.cli("allow", "b.test")
    with closing(sqlite3.connect(box.home / "sessions.db", timeout=30)) as db, db:
        db.execute("UPDATE tasks SET setup = json_remove(setup, '$.options.net')")
    worker = box.json("continue", 1, f"RUN {fetch('a.test', 'b.test')}")
    assert [it["host"] for it in worker["blocked"]] == ["b.test"]
    assert box.call("task.status", id=1)["options"]["net"] == "allow"


def test_a_terminal_that_takes_a_task_over_has_the_tasks_network(box, site):
    stub_profile(box)
    box.script("stub", STUB)
    box.script("claude", f'case "$1" in -p) exec stub "$@" ;; esac; {fetch(site.at)}')
    box.cli("run", "hi")
    assert box.cli("open", 1).stdout == "000 "
    box.cli("allow", site.at)
    assert box.cli("open", 1).stdout == "200 "


def test_a_launch_keeps_the_hosts_network_until_a_host_is_named(box, site):
    stub_profile(box)
    box.script("claude", fetch(site.at))
    assert box.cli("launch", "work", env={"no_proxy": "127.0.0.1"}).stdout == "200 "
    assert box.cli("launch", "--allow-host", "a.test", "work").stdout == "000 "
    box.cli("allow", site.at)
    assert box.cli("launch", "--net", "standard", "work").stdout == "200 "
