"""What every test shares: a throwaway user, and the rule for tests that a machine cannot run.

On a user's machine those are left out, and the summary says why. In CI nothing may be skipped.
"""

import os
import signal
import stat
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from tests.support.agents import AGENTS_BIN
from tests.support.box import Box
from tests.support.wine import RIG

IN_CI = os.environ.get("CI", "").lower() not in ("", "0", "false")


def pytest_configure():
    # A thread that outlives a failed test must not reach the developer's own supervisor.
    os.environ["AGENT_BOX_HOME"] = "/dev/null/agent-box"
    # `nohup` and background jobs pass these on ignored, and tests send them to their children.
    for number, usual in (
        (signal.SIGHUP, signal.SIG_DFL),
        (signal.SIGINT, signal.default_int_handler),
        (signal.SIGQUIT, signal.SIG_DFL),
    ):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, usual)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def box():
    # Not tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="box-") as root:
        box = Box(Path(root).resolve())
        yield box
        box.close()


@pytest.fixture
def sh(box):
    """Runs a script as the user, outside any sandbox, and returns what it prints."""

    def run(script, cwd=box.project):
        command = ["bash", "-ec", script]
        done = subprocess.run(command, cwd=cwd, env=box.env, capture_output=True, check=False)
        assert done.returncode == 0, done
        return done.stdout.decode(errors="backslashreplace")

    return run


def unmet_needs():
    """Yields each marker whose tests cannot run here, with what they need."""

    def works(script):
        return subprocess.run(["sh", "-c", script], capture_output=True).returncode == 0

    if os.geteuid() != 0 or not works("unshare --mount true"):
        yield "root", "root, with the right to mount"
    if not (AGENTS_BIN.parent / "pins").exists():
        yield "agents", "the real agents, from scripts/install-agents"
    if not (AGENTS_BIN.parents[1] / "toolchains/pins").exists():
        yield "toolchains", "the package managers that scripts/test sets up if it finds micromamba"
    if not (RIG / "prefix/ready").exists():
        yield "wine", "Wine, which scripts/test sets up for root on x86-64 if it finds micromamba"
    if not works('test -w "$(findmnt -nf -t cgroup2 -o TARGET)"'):
        yield "systemd", "a writable cgroup2 hierarchy"
    if not all(folder.stat().st_mode & stat.S_IXOTH for folder in Path(__file__).parents):
        yield "systemd", "a checkout that other users can enter"


def pytest_collection_modifyitems(items):
    for marker, need in () if IN_CI else unmet_needs():
        for item in items:
            if item.get_closest_marker(marker):
                item.add_marker(pytest.mark.skip(reason=f"they need {need}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip_in_ci((yield))


def forbid_skip_in_ci(report):
    if IN_CI and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.items():
        terminalreporter.line(f"Left out {count}: {reason}.", yellow=True)
