"""The checks of a Windows machine: that WSL and agent-box in it answer, then that one's own."""

import json
import os
import subprocess
from collections.abc import Iterator

from agent_box import __version__
from agent_box.client import via
from agent_box.core.windows import wsl_command, wsl_exe
from agent_box.text import language
from agent_box.text import setup as words
from agent_box_protocol.errors import BoxError

from .check import Check

INSIDE_SECONDS = 180


def check_windows() -> Iterator[Check]:
    try:
        theirs = wsl_exe.output_of(wsl_command(["--version"])).decode().split()[-1]
        distro = wsl_exe.chosen_distro(None) or wsl_exe.distributions()[0]
        detail = words.BOTH_SIDES(ours=__version__, theirs=theirs, distro=distro)
        if theirs == __version__:
            yield Check("windows", "ok", detail)
        else:
            yield Check("windows", "warn", detail, words.SAME_VERSION_FIX())
        yield from _inside()
    except BoxError as error:
        yield Check("windows", "fail", words.WSL_UNREACHABLE(), error.message)


def _inside() -> list[Check]:
    argv = wsl_command(["doctor", "--json"])
    shared = f"{os.environ.get('WSLENV', '')}:AGENT_BOX_LANG".lstrip(":")
    try:
        done = subprocess.run(
            argv,
            input=b"",
            capture_output=True,
            timeout=INSIDE_SECONDS,
            env={**os.environ, "WSLENV": shared, "AGENT_BOX_LANG": language()},
        )
        return [Check(*map(found.get, Check._fields)) for found in json.loads(done.stdout)]
    except subprocess.TimeoutExpired:
        message = f"`agent-box doctor` did not end within {INSIDE_SECONDS} seconds. Run it in WSL."
        raise BoxError("unreachable", message) from None
    except ValueError:
        raise via.failure(argv, done.returncode, done.stdout, done.stderr) from None
