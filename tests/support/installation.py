"""A second installation of the code under test, which a test may change into another build."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from agent_box import __version__

REPOSITORY = Path(__file__).resolve().parents[2]
PACKAGES = ("agent_box", "protocol/agent_box_protocol", "supervisor/agent_box_supervisor")


class Installation:
    """An environment in `folder`, which borrows the dependencies of the one under test."""

    def __init__(self, folder):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        (self.packages,) = folder.glob("lib/python*/site-packages")
        for package in PACKAGES:
            shutil.copytree(REPOSITORY / package, self.packages / Path(package).name)
        shutil.copytree(REPOSITORY / "systemd", self.packages / "agent_box/setup/service/units")
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self.python = folder / "bin/python"
        self.program = folder / "bin/agent-box"
        self.program.write_text(f'#!/bin/sh\nexec {self.python} -P -m agent_box "$@"\n')
        self.program.chmod(0o755)
        folder.chmod(0o755)

    def append(self, module="agent_box/__init__.py", text="# another commit"):
        """Make it another build of the same version."""
        self.replace(module, f"{(self.packages / module).read_text()}\n{text}\n")

    def replace(self, module, text):
        """Write a new file in its place, as an installer and git do."""
        (new := self.packages.parent / "new").write_text(text)
        new.rename(self.packages / module)

    def set_version(self, version):
        self.append(text=f"__version__ = {version!r}  # in place of {__version__}")

    def cli(self, box, *args, code=0):
        process = box.spawn(*args, program=self.program, text=True, stdin=subprocess.DEVNULL)
        printed, complained = process.communicate()
        assert code in (None, process.returncode), (args, printed, complained)
        assert "Traceback" not in complained, complained
        return subprocess.CompletedProcess(args, process.returncode, printed, complained)
