"""A user's whole home as a fixture. `python -m tests.supervisor.stored_home FILE` writes one.

Snapshots and clones hold absolute paths, so the supervisor sees such a home at a fixed path.
"""

import signal
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.box import Box, eventually
from tests.support.scenes import ASK, STUB, git, repository
from tests.support.scripted_model import scripted_model

HOME = "/media/home"
ENV = {"HOME": HOME, "AGENT_BOX_HOME": f"{HOME}/.agent-box"}
ENV["PATH"] = f"{HOME}/.local/bin:/usr/bin:/bin"
PARAMS = {"cwd": f"{HOME}/project", "client_env": ENV}


def unpack(box, fixture):
    subprocess.run(["tar", "-xpf", fixture, "--no-same-owner", "-C", box.user_home], check=True)


def serve(box, python=""):
    """Start a supervisor that sees the home at `HOME`, after running `python` in its process."""
    (box.home / "supervisor.sock").unlink(missing_ok=True)
    code = f"{python}\nfrom agent_box_supervisor.__main__ import main\nraise SystemExit(main())"
    for name, script in {"claude": STUB, "ask": ASK}.items():
        box.script(name, script)
    mounts = ["--dev-bind", "/", "/", "--tmpfs", "/media", "--bind", box.user_home, HOME]
    command = [*mounts, "--die-with-parent", sys.executable, "-c", code]
    process = box.spawn(*command, program="bwrap", env=ENV, cwd=box.root)
    socket = box.home / "supervisor.sock"
    eventually(lambda: process.poll() is not None or socket.exists(), seconds=240)
    assert process.poll() is None, process.stderr.read()


def use_everything(box, model):
    env = {"ANTHROPIC_API_KEY": "dummy-key-1234", "ANTHROPIC_BASE_URL": model.url}
    box.call("profile.create", name="work", agent_type="cc", env=env, options={"gateway": True})
    (box.project / ".gitignore").write_text("data/\n")
    (box.project / "notes").write_text("mine\n")
    (box.project / "data").mkdir()
    (box.project / "data/rows").write_text("the only copy\n")
    repository(box)
    prompt = "RUN ask x >/dev/null; echo two >>a.txt; echo new >data/rows\nREPORT 写好了"
    box.finish(profile="work", prompt=prompt, check="echo fine", max_tokens=1000, **PARAMS)
    box.call("task.close", id=1)
    box.call("task.reopen", id=1)
    prompt = "RUN echo b >b; git add b; git -c user.name=A -c user.email=a@b commit -m B; echo c >c"
    box.finish(profile="work", prompt=prompt, worktree=True, **PARAMS)
    box.call("task.apply", id=2, paths=["b"])
    box.finish("head -c 300000 /dev/zero", **PARAMS)
    box.finish("echo held >held; exit 1", snapshot=True, **PARAMS)
    box.finish("true", **PARAMS)
    box.call("worker.prune", older_than_ms=0, ids=[5])
    commit = "git -c user.name=A -c user.email=a@b commit -m Notes notes"
    box.finish(f"echo more >>notes; {commit}; echo result >data/out", snapshot=True, **PARAMS)
    judged = {"profile": "work", "worktree": True, "check": "test ! -e broken", **PARAMS}
    box.finish(prompt="RUN echo good >good", attach=[f"{HOME}/project/notes"], **judged)
    box.call(
        "worker.wait",
        id=box.call("task.continue", id=7, text="RUN touch broken", client_env=ENV)["id"],
    )
    box.call("task.rewind", id=7)
    box.finish(prompt="RUN touch broken", **judged)
    git(box, "branch", "side")
    git(box, "config", "user.name", "A")
    git(box, "config", "user.email", "a@b")
    box.finish(prompt="RUN echo landed >landed", **judged)
    landing = box.call("task.land", id=10, onto="side", message="Landed", client_env=ENV)
    assert box.call("worker.wait", id=landing["id"])["state"] == "done"


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if Path(member.name).name.startswith("supervisor.") else member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="box-") as root, closing(Box(Path(root))) as box:
        serve(box)
        with scripted_model() as model:
            use_everything(box, model)
        box.kill_supervisor(signal.SIGTERM)
        with tarfile.open(sys.argv[1], "w:xz") as archive:
            for name in (".agent-box", "project"):
                archive.add(box.user_home / name, name, filter=anonymous)
