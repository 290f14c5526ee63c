"""The limit, retried keys, and requests that must start nothing."""

import contextlib
import os
import sqlite3

import psutil
import pytest

from agent_box.text.messages import for_model, for_window
from agent_box_protocol import BoxError
from tests.support.box import eventually
from tests.support.rpc import Refused
from tests.support.workloads import serve_with


def race(box, requests):
    """Each request on a connection of its own, all sent before any answer is read."""
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(box.connect()) for _ in requests]
        for link, params in zip(links, requests, strict=True):
            link.send("worker.run", **params)
        return [link.read() for link in links]


@pytest.mark.fast
def test_forty_racing_requests_start_exactly_two(box):
    replies = race(box, [box.params("echo x >>started; echo ready; sleep 999")] * 40)
    assert sorted(reply["result"]["id"] for reply in replies if "result" in reply) == [1, 2]
    refusals = [reply["error"] for reply in replies if "error" in reply]
    for refusal in refusals:
        assert (refusal["data"]["kind"], sorted(refusal["data"]["running"])) == ("busy", [1, 2])
        assert "#1" in refusal["message"]
        assert "#2" in refusal["message"]
    for number in (1, 2):
        box.await_output(number, "ready")
    assert (box.project / "started").read_text() == "x\nx\n"
    assert len(box.json("sessions")) == 2


def test_a_refusal_at_the_limit_names_each_front_ends_own_way_out(box, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    box.start("sleep 999")
    box.start("sleep 999")
    [reply] = race(box, [box.params("true")])
    message = BoxError.from_wire(reply["error"]).message
    assert "#1 (command) and #2 (command). There is no queue. Use `agent-box wait 1`" in message
    assert "#1 (command) 和 #2 (command)。不会排队。请等 #1 结束" in for_window(message)
    assert "Call delegate_wait or delegate_cancel for 1" in for_model(message)


def test_the_limit_is_read_again_at_each_start(box):
    box.start("sleep 999")
    box.configure(max_running=1)
    with pytest.raises(Refused, match="limit of 1"):
        box.start("true")
    box.configure(max_running=3)
    assert [box.start("sleep 999"), box.start("sleep 999")] == [2, 3]
    assert box.call("hello")["max_running"] == 3


@pytest.mark.fast
def test_a_key_starts_one_worker_whenever_it_is_retried(box):
    params = box.params("echo x >>started", key="once")
    assert {reply["result"]["id"] for reply in race(box, [params] * 10)} == {1}
    box.call("worker.wait", id=1)
    box.kill_supervisor()
    assert [box.start("sleep 999"), box.start("sleep 999")] == [2, 3]
    assert box.call("worker.run", **params)["state"] == "done"
    assert (box.project / "started").read_text() == "x\n"


def test_a_worker_is_committed_with_its_pid_before_it_runs(box):
    """The write of its pid is held up. A command that did not wait at the gate would be ahead."""
    serve_with(
        box,
        f"""import anyio, os
from agent_box_supervisor.store import records
begin = records.begin
async def late(*given, **named):
    await anyio.sleep(0.5)
    open({str(box.root / "seen")!r}, "w").write(" ".join(os.listdir({str(box.project)!r})))
    return await begin(*given, **named)
records.begin = late""",
    )
    worker = box.call("worker.run", **box.params("touch ran; sleep 999"))
    assert (box.root / "seen").read_text() == ""
    with contextlib.closing(sqlite3.connect(box.home / "sessions.db")) as db:
        rows = db.execute("SELECT id, profile, agent_type, cwd, mode, pid FROM sessions").fetchall()
    assert rows == [(1, "default", "command", str(box.project), "新会话", worker["pid"])]
    assert [p.name() for p in box.sandboxed() if p.pid == worker["pid"]] == ["bwrap"]


BAD = [
    ({}, "invalid", "either a prompt"),
    ({"argv": ["true"], "prompt": "x"}, "invalid", "either a prompt"),
    ({"argv": []}, "invalid", "command is empty"),
    ({"argv": ["no-such-program"]}, "not_found", "no-such-program"),
    ({"argv": ["true", "a\0b"]}, "invalid", "NUL"),
    ({"argv": ["true", "x" * 200_000]}, "invalid", "128 KiB"),
    ({"argv": ["true"], "cwd": "/no/such/folder"}, "invalid", "no directory /no/such/folder"),
    ({"argv": ["true"], "cwd": "relative"}, "invalid", "absolute"),
    ({"argv": ["true"], "cwd": "/"}, "invalid", "--scratch"),
    ({"argv": ["true"], "env": {"A=B": "c"}}, "invalid", "not a name"),
    ({"argv": ["true"], "ro": ["/no/such/path"]}, "invalid", "/no/such/path"),
    ({"argv": ["true"], "model": "m"}, "invalid", "for an agent"),
    ({"argv": ["true"], "net": "none", "allow_hosts": ["a.test"]}, "invalid", "--net allow"),
    ({"argv": ["true"], "scratch": True, "worktree": True}, "invalid", "Choose one"),
    ({"argv": ["true"], "worktree": True}, "invalid", "git repository"),
    ({"argv": ["no-such-program"], "scratch": True}, "not_found", "no-such-program"),
    ({"prompt": " \n", "profile": "x"}, "invalid", "prompt is empty"),
    ({"prompt": "x"}, "invalid", "no profile yet"),
    ({"prompt": "f\0i\0x\0", "profile": "x"}, "invalid", "UTF-16"),
    ({"prompt": "x", "profile": "nobody"}, "not_found", "agent-box create nobody"),
]


@pytest.mark.fast
def test_a_bad_request_is_explained_and_leaks_no_slot(box):
    other = box.start("sleep 999")
    for params, kind, words in BAD:
        with pytest.raises(Refused) as refused:
            box.start(**params)
        assert (refused.value.kind, words in refused.value.message) == (kind, True), refused.value
    assert [session["id"] for session in box.json("sessions")] == [other]
    assert [path.name for path in (box.home / "workers").iterdir()] == [str(other)]
    assert box.finish("true")["state"] == "done"
    assert box.call("worker.status", id=other)["state"] == "running"


def test_a_forbidden_bwrap_leaves_no_record_and_no_slot_taken(box):
    fake = box.script("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    for _ in range(3):
        assert "AppArmor" in box.cli("run", "--", "true", code=125).stderr
    assert box.json("sessions") == []
    fake.unlink()
    assert box.finish("true")["state"] == "done"


def test_a_folder_whose_real_name_is_not_text(box):
    (box.project / "\udcff").mkdir()
    (box.project / "link").symlink_to("\udcff")
    with pytest.raises(Refused, match=r"\\xff, which is not UTF-8"):
        box.start("true", cwd=str(box.project / "link"))


@pytest.mark.parametrize("in_wsl", [False, True])
def test_a_start_that_runs_out_of_descriptors_at_any_step_leaks_nothing(box, in_wsl):
    box.configure(max_running=1, on_finish="true")
    server = serve_with(
        box,
        f"""import os
from agent_box.core.windows import guest
guest.inside_wsl = lambda: {in_wsl}
guest.keep_wsl_running = lambda pipe: os.read(pipe, 1)""",
    )
    supervisor = psutil.Process(server.pid)
    limits = supervisor.rlimit(psutil.RLIMIT_NOFILE)
    with box.connect() as rpc:

        def finish():
            number = rpc.call("worker.run", **box.params("true", scratch=True))["id"]
            return rpc.call("worker.wait", id=number)["state"]

        def descriptors():
            """But for the disk's reserve, an unnamed file that the first start opens for good."""
            targets = []
            for fd in os.scandir(f"/proc/{server.pid}/fd"):
                with contextlib.suppress(FileNotFoundError):
                    targets.append(os.readlink(fd))
            return len(targets) - any(target.startswith(f"{box.home}/#") for target in targets)

        rpc.call("hello")
        idle = descriptors()
        assert finish() == "done"
        for spare in range(30):
            eventually(lambda: descriptors() == idle)
            supervisor.rlimit(psutil.RLIMIT_NOFILE, (idle + spare, limits[1]))
            with contextlib.suppress(Refused):
                finish()
            supervisor.rlimit(psutil.RLIMIT_NOFILE, limits)
        assert finish() == "done"
        assert rpc.call("session.list", active=True)["sessions"] == []


def test_opencode_starts_alone_on_its_profile_and_can_be_stopped_while_it_waits(box):
    box.script("opencode", 'touch "ran-$1-$2"; until [ -e go ]; do sleep 0.05; done')
    for name in ("one", "other"):
        box.cli("create", name, "--type", "opencode", "--model", "openai/gpt-5")

    def params(profile, mark):
        return box.params(profile=profile, prompt="hi", agent_args=[mark], snapshot=False)

    def ran():
        return sorted(path.name.removeprefix("ran-acp-") for path in box.project.glob("ran-*"))

    box.configure(max_running=4)
    with box.connect() as rpc:
        rpc.call("worker.run", **params("one", "first"))
        for count, mark in ((2, "stopped"), (3, "waited")):
            rpc.send("worker.run", **params("one", mark))
            eventually(lambda n=count: len(rpc.call("worker.list")["workers"]) == n)
        rpc.call("worker.run", **params("other", "apart"))
        eventually(lambda: {"first", "apart"} <= set(ran()))
        assert rpc.call("worker.cancel", id=2)["cancelled"] is True
        assert ran() == ["apart", "first"]
        (box.project / "go").touch()
        rpc.call("worker.wait", id=3)
    assert ran() == ["apart", "first", "waited"]


def test_a_broken_config_refuses_new_work_and_spares_the_old(box):
    number = box.start("sleep 999")
    (box.home / "config.toml").write_text("# limits\nmax_runing = 3\n")
    with pytest.raises(Refused, match=r"config.toml.*2.*max_runing"):
        box.start("true")
    assert box.call("worker.cancel", id=number)["cancelled"] is True


@pytest.mark.parametrize("text", ["\ufeff{}\n", "# 设置\r\n\r\n{}\r\n", "\n\n  {}  "])
def test_config_as_people_save_it(box, text):
    box.home.mkdir()
    (box.home / "config.toml").write_text(text.format("max_running = 5"), newline="")
    assert box.call("hello")["max_running"] == 5


def test_a_shared_folder_is_warned_of(box):
    (box.project / "sub").mkdir()
    box.start("sleep 999")
    [warning] = box.finish("true", cwd=str(box.project / "sub"))["warnings"]
    assert warning.startswith(f"Worker #1 is also working in {box.project}.")
    assert box.finish("true", scratch=True)["warnings"] == []


@pytest.mark.fast
def test_values_of_variables_are_never_stored(box):
    assert box.stdout('echo "${#TOKEN}"', env={"TOKEN": "s3cr3t-value"}) == "12\n"
    assert box.call("task.status", id=1)["env_names"] == ["TOKEN"]
    stored = [path for path in box.home.rglob("*") if path.is_file()]
    assert [path for path in stored if b"s3cr3t" in path.read_bytes()] == []
