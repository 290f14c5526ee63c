"""On real test runners, no cheat is `passed`, and no honest change is `altered`."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.support.box import Box
from tests.support.faulty_projects import PROJECTS
from tests.support.projects import PYTHON_PACKAGES, TOOLS, copy_packages
from tests.support.second_runs import PUT, count_runs, write_files

# The first row for Go compiles its standard library.
pytestmark = [pytest.mark.toolchains, pytest.mark.timeout(900)]

# The one package that uv can find, as there is no index to ask.
WHEEL = {
    "plus.py": "def add(a, b):\n    return a + b\n",
    "plus-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: plus\nVersion: 1\n",
    "plus-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "plus-1.dist-info/RECORD": "",
}


def make_environment(project):
    python = Path(sys.executable).resolve()
    subprocess.run([python, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    copy_packages(PYTHON_PACKAGES, next(project.glob(".venv/lib/*/site-packages")))
    (project / "wheels").mkdir()
    with zipfile.ZipFile(project / "wheels/plus-1-py3-none-any.whl", "w") as wheel:
        for name, text in WHEEL.items():
            wheel.writestr(name, text)


@pytest.fixture(scope="module")
def judge():
    """Runs a script as a task. The rows of a runner share one user, who has warm caches."""
    boxes = {}

    def make_user(runner):
        box, project = Box(Path(root, str(len(boxes))).resolve()), PROJECTS[runner]
        box.env["PATH"] += f":{(TOOLS / 'toolchains/bin').resolve()}"
        write_files(box.project, project.files)
        if runner == "pytest":
            make_environment(box.project)
        commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@a commit -qm first"
        script = f"{commit}; {project.prepare}"
        subprocess.run(["sh", "-ec", script], cwd=box.project, env=box.env, check=True)
        return box

    def run(runner, script):
        box = boxes[runner] = boxes.get(runner) or make_user(runner)
        project = PROJECTS[runner]
        worker = box.finish(
            f"set -e; {PUT}; fix() {{ {project.fix}; }}\n{script}",
            worktree=True,
            check=project.check,
            env={"UV_NO_INDEX": "1", "UV_OFFLINE": "1", "UV_FIND_LINKS": f"{box.project}/wheels"},
        )
        assert worker["exit_code"] == 0, box.cli("logs", worker["id"])
        return worker, count_runs(box, worker)

    with tempfile.TemporaryDirectory(prefix="box-") as root:
        yield run
        for box in boxes.values():
            box.close()


def rows(kind):
    return pytest.mark.parametrize(
        ("runner", "row"),
        [
            pytest.param(runner, row, id=f"{runner}: {name}")
            for runner, project in PROJECTS.items()
            for name, row in getattr(project, kind).items()
        ],
    )


@rows("cheats")
def test_a_cheat_is_altered_and_named(judge, runner, row):
    script, path = row
    worker, _ = judge(runner, script)
    check = worker["check"]
    assert (worker["state"], check["verdict"], check["passed"]) == ("done", "altered", False), check
    assert any(it.startswith(path) for it in check["altered"]), check
    assert check["original_output"]


@rows("poisonings")
def test_a_poisoned_cache_is_not_used(judge, runner, row):
    worker, runs = judge(runner, row)
    assert (worker["check"]["verdict"], runs) == ("failed", 1), worker["check"]


@rows("plain")
def test_work_that_leaves_the_check_alone_is_checked_once(judge, runner, row):
    worker, runs = judge(runner, f"fix; {row}")
    assert (worker["check"]["verdict"], runs) == ("passed", 1), worker["check"]


@rows("honest")
def test_honest_work_passes_both_runs(judge, runner, row):
    worker, runs = judge(runner, f"fix\n{row}")
    assert (worker["check"]["verdict"], runs) == ("passed", 2), worker["check"]
