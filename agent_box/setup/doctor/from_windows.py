"""The checks on Windows: that agent-box answers inside WSL, and then its checks in there."""

import json
import os
import subprocess
from collections.abc import Iterator

from agent_box import __version__
from agent_box.client import via
from agent_box.core.windows import wsl_command, wsl_exe
from agent_box.text import language
from agent_box.text import setup as words
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError

from .finding import Finding

INSIDE_SECONDS = 180


def check_windows() -> Iterator[Finding]:
    try:
        theirs = wsl_exe.output_of(wsl_command(["--version"])).decode().split()[-1]
        distro = wsl_exe.chosen_distro(None) or wsl_exe.distributions()[0]
        detail = words.BOTH_SIDES(ours=__version__, theirs=theirs, distro=distro)
        if theirs == __version__:
            yield Finding("windows", "ok", detail)
        else:
            yield Finding("windows", "warn", detail, words.SAME_VERSION_FIX())
        yield from _inside()
    except BoxError as error:
        yield Finding("windows", "fail", words.WSL_UNREACHABLE(), for_terminal(error.message))


def _inside() -> list[Finding]:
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
        return [Finding(*map(found.get, Finding._fields)) for found in json.loads(done.stdout)]
    except subprocess.TimeoutExpired:
        message = words.DOCTOR_TIMED_OUT(seconds=INSIDE_SECONDS)
        raise BoxError("unreachable", message) from None
    except ValueError:
        raise via.failure(argv, done.returncode, done.stdout, done.stderr) from None
