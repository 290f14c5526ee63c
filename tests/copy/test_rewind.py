"""`rewind` takes a task's files, commits and verdict back, and the user's folder with them."""

import pytest

from agent_box.client import AsyncClient, Client
from tests.support.copies import COMMIT, default_only, worktree_only
from tests.support.rpc import Refused
from tests.support.workloads import serve_with

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def status(box):
    def some(*keys):
        task = box.call("task.status", id=1)
        return tuple(task[key] for key in keys)

    return some


def failing(box, line):
    started = box.call("task.continue", id=1, text=line, client_env=box.env)
    assert box.call("worker.wait", id=started["id"])["state"] == "failed"


def test_the_files_and_the_verdict_go_back_and_the_agent_is_told(box, sh, agent, take, status):
    agent("echo good >b", check="test ! -e broken")
    agent("echo better >>b")
    failing(box, "touch broken; rm gone; echo worse >b")
    asked = box.cli("rewind", 2, code=1)
    assert "remove   broken" in asked.stdout
    assert status("verdict") == ("failed",)
    box.call("task.close", id=1)
    box.cli("rewind", 2, "--yes")
    assert status("verdict", "rewound_to", "held", "state") == ("passed", 2, None, "open")
    assert "rewound to #2" in box.cli("tasks").stdout
    assert "#3  failed · check failed" in box.cli("status").stdout
    assert "+better" in box.cli("diff", 1, "--last").stdout
    take()
    assert sh("git status -s; cat b") == "?? b\ngood\nbetter\n"
    seen = agent('ls; echo "$PROMPT" | tail -1')["report"]
    assert seen.startswith("b\ngone\nlines\nsub\nThe user has rewound")
    assert '"echo better >>b"' in seen
    assert "rewound" not in agent('echo "$PROMPT" | tail -n +2')["report"]
    box.cli("rewind", 3, "--yes")
    assert status("verdict", "unapplied") == ("failed", True)
    assert not (box.project / "broken").exists()


def test_applied_work_and_commits_leave_the_folder_and_come_back(box, sh, agent, take, status):
    def folder():
        return sh("git log --format=%s; git branch; git status -s; grep '[a-z]' lines; ls")

    agent(f"sed -i 1s/.*/one/ lines; {COMMIT} one")
    agent(f"sed -i 9s/.*/two/ lines; mv gone moved; {COMMIT} two; git branch side; touch loose")
    take()
    sh("sed -i 2s/.*/mine/ lines")
    before = folder()
    box.cli("rewind", 1, "--yes")
    assert folder() == "one\nfirst\n* main\n M lines\none\nmine\ngone\nlines\nsub\n"
    assert status("applied", "unapplied", "held") == ("all", False, None)
    box.cli("rewind", 1, "--back", "--yes")
    assert folder() == before
    assert status("applied", "unapplied", "rewound_to") == ("all", False, None)
    box.cli("rewind", 1, "--yes")
    seen = agent(
        "git log --format=%s; git branch; ls; echo 3 >three; git add three; git commit -qm three"
    )
    assert seen["report"] == "one\nfirst\n* main\ngone\nlines\nsub"
    take()
    assert sh("git log --format=%s; git status -s") == "three\none\nfirst\n M lines\n"


@default_only
def test_a_rewind_never_brings_in_work_that_would_be_held(box, sh, agent, status):
    agent("echo run >.envrc; touch one")
    agent("rm .envrc; touch two")
    assert "goes out with it" in box.cli("rewind", 1, "--yes").stderr
    assert sh("git status -s") == ""
    assert ".envrc" in status("held")[0]


@default_only
def test_the_users_edits_of_later_work_are_never_lost(box, sh, agent):
    agent("touch one")
    agent("echo two >two; echo two >gone")
    sh("echo mine >two")
    assert "--keep-both" in box.cli("rewind", 1, "--yes", code=1).stderr
    assert sh("cat two gone") == "mine\ntwo\n"
    box.cli("rewind", 1, "--yes", "--keep-both")
    assert sh("cat two.* gone; ls two || :") == "mine\nold\n"


@default_only
@pytest.mark.parametrize("how", ["undo", "git"])
def test_what_the_user_took_out_does_not_come_back(box, sh, agent, status, how):
    agent("sed -i 1s/.*/one/ lines")
    agent("sed -i 1s/.*/two/ lines")
    box.cli("undo", 1, "--yes") if how == "undo" else sh("git checkout .")
    box.cli("rewind", 1, "--yes")
    assert (sh("git status -s"), *status("applied", "held")) == ("", "none", None)
    box.cli("apply", 1)
    assert sh("head -1 lines") == "one\n"


@default_only
def test_undone_work_stays_out_if_a_later_worker_changed_the_same_file(box, sh, agent):
    agent("sed -i 1s/.*/one/ lines")
    box.cli("undo", 1, "--yes")
    agent("sed -i 9s/.*/two/ lines")
    assert box.json("rewind", 1, "--yes")["warnings"] == []
    assert sh("git status -s") == ""


def test_a_conflict_that_the_agent_left_can_be_settled_after_a_rewind(box, sh, agent):
    agent("sed -i 1s/.*/theirs/ lines; touch .envrc")  # A default task is held for that file.
    sh("sed -i 1s/.*/mine/ lines")
    agent("true", sync=True)
    box.cli("apply", 1, "--on-conflict", "task", code=1)
    box.cli("rewind", 1, "--yes")
    box.cli("apply", 1, "--on-conflict", "task")
    assert sh("head -2 lines") == "theirs\n2\n"


@default_only
def test_a_pushed_commit_stays_and_its_files_go_back(box, sh, agent, status):
    agent(f"echo one >one; {COMMIT} one")
    agent(f"echo two >two; {COMMIT} two")
    sh("git update-ref refs/remotes/origin/main HEAD")
    box.cli("rewind", 1, "--yes")
    assert sh("git log -1 --format=%s; git status -s") == "two\n D two\n"
    assert status("unapplied", "held") == (False, None)


@worktree_only
def test_an_edit_on_the_host_and_a_sync_come_back_too(box, sh, agent):
    work = box.home / "workers/1/work"
    agent("touch one")
    sh(f"touch newer; {COMMIT} newer")
    agent("echo out >build.log", sync=True)
    (work / "by-hand").touch()
    assert "build.log" in box.cli("rewind", 1, "--yes").stderr
    assert sh("ls; git log --format=%s", work) == "build.log\ngone\nlines\none\nsub\nfirst\n"
    box.cli("rewind", 1, "--back", "--yes")
    assert sh("ls by-hand newer; git log -1 --format=%s", work) == "by-hand\nnewer\nnewer\n"


@pytest.mark.parametrize("start", [{"scratch": True}])
def test_a_scratch_task_is_rewound(box, sh, agent):
    folder = agent("echo one >file")["cwd"]
    agent("echo two >file; mkdir more; touch more/in")
    with pytest.raises(Refused, match="never rewound"):
        box.call("task.rewind", id=1, back=True)
    assert box.json("rewind", 1, "--yes")["folder"] is None
    assert sh("ls; cat file", folder) == "file\none\n"
    assert "has the files" in box.cli("rewind", 1).stdout
    box.cli("rewind", 2, "--yes")
    assert sh("cat file more/in", folder) == "two\n"


KILLED_AT = """
import os, signal
from agent_box_supervisor.{} as module
def die(*_, real=module.{name}, **__):
    os.kill(os.getpid(), signal.SIGKILL)
module.{name} = die
"""


@pytest.mark.parametrize(
    ("kind", "module", "name"),
    [
        ("default", "changes import users_folder", "move_refs"),
        ("worktree", "workspace.copying import checkpoints", "kept_apart"),
        ("worktree", "workspace.copying import rewinding", "check_out"),
        ("default", "store import records", "rewound"),
    ],
)
def test_a_rewind_that_is_killed_is_whole_or_not_at_all(box, sh, agent, take, status, module, name):
    agent(f"echo one >one; {COMMIT} one")
    agent(f"echo two >two; {COMMIT} two")
    take()
    box.cli("shutdown")
    supervisor = serve_with(box, KILLED_AT.format(module, name=name))
    with pytest.raises(ConnectionError):
        box.call("task.rewind", id=1)
    supervisor.wait()
    is_rewound = name != "kept_apart"
    assert status("rewound_to") == (1 if is_rewound else None,)
    expected = "one\none" if is_rewound else "two\none\ntwo"
    look = "git log -1 --format=%s; git status -s; ls | grep -x -e one -e two"
    assert sh(look) == f"{expected}\n"
    seen = agent(f'{look}; echo "$PROMPT" | tail -n +2 | grep -c rewound || :')["report"]
    assert seen == f"{expected}\n{is_rewound:d}"


@worktree_only
@pytest.mark.anyio
async def test_both_python_clients_rewind_and_settle(box, sh, agent):
    agent("echo one >gone")
    agent("echo two >gone")
    sh("echo mine >gone")
    with Client(home=box.home) as client:
        assert client.rewind(1)["changed"] == [{"path": "gone", "change": "changed"}]
        client.apply(1, on_conflict="task")
        assert sh("cat gone") == "one\n"
        client.undo(1)
    async with AsyncClient(home=box.home) as client:
        assert (await client.rewind(1, back=True))["worker"] == 2
        await client.apply(1, on_conflict="markers")
    assert sh("grep -x -e mine -e two gone") == "mine\ntwo\n"
