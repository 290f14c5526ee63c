"""Servers that a set-up starts live until the worker ends."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.agents import scripted_model
from tests.support.box import AGENT_BOX, eventually, read_each
from tests.support.copies import many
from tests.support.scenes import GATE, git, open_gate, repository, stub_profile

SERVER = """#!/usr/bin/python3
# serve HOST PORT: answers each line with what that shell command prints, over TCP and /tmp/s.sock.
import os, socket, subprocess, sys, threading

def serve(listener):
    while True:
        with listener.accept()[0] as client:
            line = client.makefile().readline()
            print("x" * 100_000, flush=True)
            client.sendall(subprocess.getoutput(line).encode())

family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
tcp = socket.create_server((sys.argv[1], int(sys.argv[2])), family=family)
unix = socket.create_server("/tmp/s.sock", family=socket.AF_UNIX)
log = open("open.log", "a")
if not os.fork():
    threading.Thread(target=serve, args=(unix,)).start()
    serve(tcp)
"""
ASK = """#!/usr/bin/python3
import socket, sys
if sys.argv[1] == "unix":
    (link := socket.socket(socket.AF_UNIX)).connect("/tmp/s.sock")
else:
    link = socket.create_connection((sys.argv[1], 5544))
link.sendall(sys.argv[2].encode() + b"\\n")
print(link.makefile().read())
"""
SETUP = "serve 127.0.0.1 5544"
IS_UP = "ask localhost 'echo up' | grep -x up && ask unix 'echo up' | grep -x up"


@pytest.fixture(autouse=True)
def _project(box):
    repository(box)
    box.script("serve", SERVER)
    box.script("ask", ASK)


@pytest.fixture
def _overlay(box):
    """A dependency folder, which makes the task's copy the upper layer of an overlay."""
    (box.project / ".gitignore").write_text("node_modules\n")
    subprocess.run(many("node_modules/left-pad"), shell=True, cwd=box.project, check=True)
    git(box, "add", ".")
    git(box, "commit", "-m", "Ignore")


def agent(box, prompt, **options):
    stub_profile(box)
    return box.finish(prompt=prompt, profile="work", **{"setup": SETUP} | options)


def later(box, method, **params):
    started = box.call(method, id=1, client_env=box.env, **params)
    return box.call("worker.wait", id=started["id"])


@pytest.mark.parametrize(
    ("host", "net"), [("127.0.0.1", "standard"), ("::1", "none"), ("0.0.0.0", "allow")]
)
def test_the_work_and_the_check_reach_a_server_that_ends_with_the_worker(box, host, net):
    worker = box.finish(IS_UP, setup=f"serve {host} 5544", check=IS_UP, net=net)
    assert (worker["state"], worker["check"]["passed"]) == ("done", True), worker
    assert box.sandboxed() == []
    assert "stays until the end: serve" in box.cli("logs", 1).stderr


def test_a_port_that_opens_after_the_set_up_has_ended_is_reached(box):
    setup = f"(until [ -e /tmp/go ]; do sleep 0.02; done; {SETUP}) &"
    assert "up" in box.stdout(f"touch /tmp/go; until {IS_UP}; do sleep 0.02; done", setup=setup)


@pytest.mark.parametrize("ending", ["cancel", "crash"])
def test_a_stop_leaves_no_server(box, ending):
    number = box.start(f"{IS_UP}; {GATE}", setup=SETUP, snapshot=True)
    box.await_output(number, "up")
    assert "serve" in read_each(box.sandboxed()).values()
    if ending == "cancel":
        assert box.call("worker.cancel", id=number)["cancelled"]
        assert box.sandboxed() == []
    else:
        box.kill_supervisor()
        eventually(lambda: not box.processes())


@pytest.mark.usefixtures("_overlay")
def test_the_server_and_the_agent_share_one_mount_of_the_project(box):
    device = "stat -c %d node_modules/left-pad"
    work = (
        "ask localhost 'cat a.txt node_modules/new'; echo two >new; mv new a.txt; "
        "echo three >node_modules/new; ask localhost 'cat a.txt node_modules/new' >seen; "
        f"""test "$({device})" = "$(ask localhost '{device}')" && stat -fc %T . >>seen"""
    )
    assert agent(box, f"RUN {work}")["state"] == "done"
    assert (box.project / "seen").read_text() == "two\nthree\noverlayfs\n"


def test_what_a_server_writes_is_not_the_tasks_work(box):
    writes = "echo x >>open.log; echo x >>closed.log; echo x >data/new"
    setup = f"mkdir data; touch closed.log; {SETUP}"
    worker = agent(box, f"RUN ask localhost '{writes}'; echo mine >work.txt", setup=setup)
    assert [it["path"] for it in box.call("task.changes", id=1)["files"]] == ["work.txt"]
    assert sorted(os.listdir(box.project)) == [".git", "a.txt", "work.txt"]
    assert any("closed.log, data, open.log" in it for it in worker["warnings"])


def test_a_server_reaches_neither_the_agent_nor_its_login(box):
    box.script("listen", "python3 -m http.server 7001 -b 127.0.0.1 >/dev/null 2>&1 &")
    fetch = "curl -s -o /dev/null localhost:7001"
    probe = f"{fetch}; echo $?; ls -A ~/.claude | wc -l"
    work = f"touch ~/.claude/login; listen; until {fetch}; do sleep 0.02; done"
    agent(box, f"RUN {work}; ask localhost '{probe}' >seen")
    assert (box.project / "seen").read_text().split() == ["7", "0"]


def test_neither_a_server_nor_the_check_reaches_the_agents_model(box):
    with scripted_model(key=(key := "sk-real-0123456789abcdef")) as model:
        env = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": model.url}
        stub_profile(box, "work", *(f"--env={name}={value}" for name, value in env.items()))
        probe = f"curl -s -o /dev/null {model.url}; echo $?"
        work = f"RUN ({probe}; ask localhost '{probe}') >seen"
        worker = box.finish(prompt=work, profile="work", setup=SETUP, check=f"cat seen; {probe}")
    assert worker["check"]["output"].split() == ["0", "7", "7"]


def test_where_sandboxes_cannot_share_their_files_the_server_ends_with_a_warning(box):
    refusal = 'case "$*" in *"--tmpfs /sys/dev"*) echo Not here >&2; exit 1 ;; esac'
    box.script("bwrap", f'{refusal}; exec {shutil.which("bwrap")} "$@"')
    worker = box.finish(f"! ({IS_UP})", setup=SETUP)
    assert worker["state"] == "done"
    assert "was stopped" in worker["warnings"][0]
    assert "Not here" in worker["warnings"][0]


def test_later_workers_have_the_servers_and_other_set_ups_run_once(box):
    assert agent(box, "hi", check=IS_UP)["check"]["passed"]
    assert later(box, "task.continue", text=f"RUN {IS_UP} && touch b")["check"]["passed"]
    assert (box.project / "b").exists()
    assert later(box, "task.check")["check"]["passed"]
    assert later(box, "task.exec", argv=["sh", "-c", IS_UP])["exit_code"] == 0
    other = box.finish(prompt="hi", profile="work", setup="echo ran >>/tmp/runs")["id"]
    assert box.cli("exec", other, "--", "cat", "/tmp/runs").stdout == "ran\n"


def test_a_follow_up_can_mend_a_set_up_that_the_task_broke(box):
    agent(box, "RUN touch broken", setup=f"test ! -e broken && {SETUP}")
    worker = later(box, "task.continue", text="RUN rm broken", check=IS_UP)
    assert worker["check"]["passed"]
    assert any("goes on without them" in it for it in worker["warnings"])


def test_a_failure_names_a_server_that_has_died(box):
    box.script("doomed", "until [ -e /tmp/go ]; do sleep 0.02; done; echo out of memory")
    number = box.start(f"touch /tmp/go; echo ready; {GATE}; false", setup="doomed &")
    box.await_output(number, "ready")
    eventually(lambda: "doomed" not in read_each(box.sandboxed()).values())
    open_gate(box)
    assert "out of memory" in str(box.call("worker.wait", id=number)["warnings"])


@pytest.mark.usefixtures("_overlay")
@pytest.mark.parametrize("data", ["/tmp/pg", "pgdata"])
def test_postgresql_serves_the_agent_the_check_and_a_follow_up(box, data):
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        ids = ("--map-user=65534", "--map-group=65534")
        box.spawn(*ids, AGENT_BOX, "serve", program="unshare", stderr=subprocess.DEVNULL)
        eventually((box.home / "supervisor.sock").exists)
    box.env["PATH"] += f":{max(Path('/usr/lib/postgresql').glob('*/bin'))}"
    setup = (
        f"initdb -N -A trust -U ada {data} && pg_ctl -D {data} -o '-F -k /tmp' start && "
        "psql -U ada -h /tmp postgres -c 'create table t (n int)'"
    )
    add = "RUN psql -U ada -h localhost postgres -c 'insert into t values (7)' && date >>work"
    check = "psql -U ada -h /tmp postgres -Atc 'select n from t' | grep -x 7"
    first = agent(box, add, setup=setup, check=check)
    assert first["check"]["output"] == "7\n", first
    assert later(box, "task.continue", text=add)["check"]["output"] == "7\n"
    assert [it["path"] for it in box.call("task.changes", id=1)["files"]] == ["work"]
    assert box.sandboxed() == []
