import contextlib
import os
import subprocess

import pytest

from agent_box.core.sandbox import Sandbox, Spec


@pytest.fixture
def host(box):
    """Runs a script as the box's user, with no sandbox, and returns what it prints."""

    def run(script, cwd=None, **env):
        done = subprocess.run(
            ["sh", "-c", script],
            cwd=cwd or box.project,
            env=box.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done
        return done.stdout

    return run


@pytest.fixture
def put(box):
    """Writes a file, relative to home. One that starts with `#!` is executable."""

    def write(name, text="secret\n"):
        path = box.user_home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
        return path

    return write


@pytest.fixture
def link(box):
    def make(name, target):
        path = box.user_home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
        return path

    return make


@pytest.fixture
def repo(box, host, put):
    """Makes the project a repository with one commit, and gives its user an identity."""
    put(".gitconfig", "[user]\nname = Ada Lovelace\nemail = ada@example.com\n")
    host("git init -q -b main && echo one >file && git add file && git commit -qm first")
    return box.project


@pytest.fixture
def spec(box, monkeypatch):
    """Builds a `Spec` for the box's user, for tests that need no supervisor."""
    monkeypatch.setenv("PATH", box.env["PATH"] + ":" + os.environ["PATH"])

    def build(*argv, **changes):
        fields = {
            "argv": argv or ["true"],
            "cwd": str(box.project),
            "state_root": str(box.home),
            "env": {"HOME": box.env["HOME"], "PATH": box.env["PATH"]},
            "max_processes": 200,
            "tmp_bytes": 1 << 24,
        }
        return Spec(**fields | changes)

    return build


@pytest.fixture
def inside(box, spec):
    """Runs a script in a sandbox with no supervisor, and returns what it prints."""

    def run(script, **changes):
        sandbox = Sandbox(spec("sh", "-ec", script, **changes))
        with contextlib.closing(sandbox), open(os.devnull, "wb") as status:
            argv, descriptors = sandbox.command('exec "$@"', status.fileno())
            done = subprocess.run(
                argv, env={}, pass_fds=descriptors, input="", capture_output=True, text=True
            )
        assert done.returncode == 0, done
        return done.stdout

    return run
