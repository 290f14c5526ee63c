"""The real version 0.1.0, taken from this repository's history."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

COMMIT = "d3ac5fe"
VERSION = "0.1.0"
REPOSITORY = Path(__file__).resolve().parents[2]


class Release:
    """An installation in `folder`, which borrows the dependencies of the one under test."""

    def __init__(self, folder):
        self.source = folder / "source"
        self.source.mkdir()
        # The checkout may belong to another user than the one who runs the tests.
        git = ["git", "-c", f"safe.directory={REPOSITORY}", "-C", REPOSITORY]
        archive = subprocess.run([*git, "archive", COMMIT], capture_output=True)
        if archive.returncode:
            pytest.skip(f"they need commit {COMMIT}, which `git fetch --unshallow` brings")
        subprocess.run(["tar", "-x", "-C", self.source], input=archive.stdout, check=True)

        venv = folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
        (packages,) = venv.glob("lib/python*/site-packages")
        paths = [self.source, self.source / "protocol", self.source / "supervisor"]
        paths.append(sysconfig.get_path("purelib"))
        (packages / "release.pth").write_text("".join(f"{path}\n" for path in paths))
        self.python = venv / "bin/python"
        self.program = venv / "bin/agent-box"
        self.program.write_text(f'#!/bin/sh\nexec {self.python} -P -m agent_box "$@"\n')
        self.program.chmod(0o755)
        folder.chmod(0o755)

    def cli(self, box, *args, code=0):
        process = box.spawn(*args, program=self.program, text=True, stdin=subprocess.DEVNULL)
        printed, complained = process.communicate()
        assert code in (None, process.returncode), (args, printed, complained)
        assert "Traceback" not in complained, complained
        return printed

    def json(self, box, command, *args, **options):
        return json.loads(self.cli(box, command, "--json", *args, **options))
