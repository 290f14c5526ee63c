"""scripts/setup's decisions, on a staged machine whose apt, sudo and Python only take notes.

.ci/run runs it for real, and scripts/check-install installs the wheel and the git URL.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
TOOLS = ("sh", "cat", "cksum", "cp", "dirname", "grep", "mkdir", "realpath", "uname")
PYTHON = """case "$*" in
-m\\ venv*) mkdir -p .venv/bin && cp "$0" .venv/bin/python ;;
-m\\ pip\\ install*) echo "python $*" >&2 ;;
esac"""


@pytest.fixture
def setup(box):
    """Runs a copy of scripts/setup as an ordinary user. Only `box.bin` is on the PATH."""
    (box.project / "scripts").mkdir()
    for name in ("scripts/setup", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, box.project / name)
    for name in TOOLS:
        (box.bin / name).symlink_to(shutil.which(name))
    box.script("id", "echo 1000")
    box.script("apt-get", 'echo "apt-get $*" >&2')
    python = box.script("python", PYTHON)

    def run(*args, code=0, **env):
        env = {"PATH": str(box.bin), "PYTHON": str(python)} | env
        command = [box.project / "scripts/setup", *args]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (code, ""), done
        return done.stderr

    return run


def test_a_package_is_named_before_sudo_installs_it(box, setup):
    box.script("sudo", 'echo "sudo asks" >&2; exec "$@"')
    assert re.search("(?s)bubblewrap.*sudo asks.*apt-get -qq install.* bubblewrap\n", setup())


@pytest.mark.parametrize("sudo", [None, "exit 1"], ids=["absent", "refuses"])
def test_without_sudo_it_says_what_to_ask_for(box, setup, sudo):
    if sudo:
        box.script("sudo", sudo)
    assert re.search(r"administrator.*\n.*apt-get install .*bubblewrap", setup(code=1))
    assert not (box.project / ".venv").exists()


def test_it_installs_from_the_lock_once_and_again_when_that_changes(box, setup):
    box.script("bwrap", "true")
    assert "--constraint requirements.lock" in setup()
    assert setup() == ""
    with open(box.project / "requirements.lock", "a") as lock:
        lock.write("another==1\n")
    assert "pip install" in setup()


def test_an_install_that_failed_is_tried_again(box, setup):
    box.script("bwrap", "true")
    box.script("python", PYTHON.replace(">&2 ;;", '>&2; [ -z "$BROKEN" ] ;;'))
    assert "pip failed" in setup(code=1, BROKEN="1")
    assert "pip install" in setup()


def test_an_old_python_is_refused(box, setup):
    box.script("python", "exit 1")
    assert "not Python 3.11 or newer" in setup(code=1)


def test_the_lock_pins_all_that_the_project_needs():
    text = (ROOT / "requirements.lock").read_text()
    assert "://" not in text
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", text))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for needed in map(Requirement, group):
            name = canonicalize_name(needed.name)
            assert name == "agent-box" or pins.get(name, "") in needed.specifier, "run scripts/lock"
            if name != "agent-box" and (not needed.marker or needed.marker.evaluate()):
                assert metadata.version(name) == pins[name], "run scripts/test"


@pytest.mark.parametrize(
    ("ci", "code", "said"),
    [("", 0, "Left out 1: no such thing."), ("true", 1, "Nothing may be skipped in CI")],
)
def test_a_skip_is_reported_and_fails_in_ci(tmp_path, ci, code, said):
    (tmp_path / "test_it.py").write_text('import pytest\ndef test(): pytest.skip("no such thing")')
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", tmp_path]
    env = os.environ | {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_ADDOPTS": ""}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, said in done.stdout) == (code, True), done
