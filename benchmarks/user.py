"""A throwaway user for each program measured, and the end of whatever it leaves running."""

import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.box import AGENT_BOX, Box, end_process


class User(Box):
    def execute(self, *argv, stdout=subprocess.PIPE):
        """What a command prints. It must succeed."""
        done = subprocess.run(
            argv,
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        if done.returncode:
            raise RuntimeError(f"a command failed: {done}")
        return done.stdout

    def agent_box(self, *args, **options):
        return self.execute(AGENT_BOX, *args, **options)

    def background(self, program, *args, stdout=subprocess.DEVNULL):
        with (self.root / "stderr").open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": log}
            return self.spawn(*args, program=program, **streams)

    def supervisor(self):
        return psutil.Process(self.call("hello")["pid"])

    def close(self):
        """Peers leave processes behind. All of them have this user's HOME, and no others do."""
        while left := self.processes():
            for process in left:
                with suppress(ProcessLookupError):
                    end_process(process.pid)
        super().close()


@contextmanager
def new_user():
    with tempfile.TemporaryDirectory(prefix="bench-") as root:
        user = User(Path(root))
        try:
            yield user
        except Exception as error:
            with suppress(FileNotFoundError):
                error.add_note((user.root / "stderr").read_text()[-2000:])
            raise
        finally:
            user.close()
