"""The command line words each message in the user's language, and JSON stays as on the wire."""

import re

import pytest

from tests.support.scenes import GATE

ZH = {"AGENT_BOX_LANG": "zh"}
CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.mark.parametrize(
    "command",
    ["wait", "wait x", "run", "run --timeout x hi", "tasks --since 3", "exec 1", "create new"],
)
def test_its_own_errors(box, command):
    assert CHINESE.search(box.cli(*command.split(), code=2, env=ZH).stderr)


def test_a_workers_error_and_warning(box, work):
    box.start(GATE)
    worker = box.json("run", *work, "--no-snapshot", "--setup", "exit 3", "hi", code=1, env=ZH)
    english = [worker["error"], *worker["warnings"]]
    assert len(english) == 2
    assert not CHINESE.search("".join(english))
    assert "error_message" in worker
    for command in ("status 2", "wait 2", "logs 2", "compare 1 2"):
        done = box.cli(*command.split(), code=None, env=ZH)
        said = done.stdout + done.stderr
        assert "退出码 3" in said, command
        assert [text for text in english if text in said] == [], command


def test_a_failed_check_is_told_once_and_with_its_command(box, work):
    said = box.cli("run", *work, "--check", "echo a: b; exit 4", "hi", code=1, env=ZH).stderr
    assert "== 检查: echo a: b; exit 4" in said
    assert said.count("（退出码 4）") == 1
    assert box.cli("status", 1, env=ZH).stdout.count("（退出码 4）") == 1


def test_a_broken_profile(box, work):
    (box.home / "profiles/work/profile.toml").write_text("[")
    (profile,) = box.json("list", env=ZH)
    assert profile == box.call("profile.list")["profiles"][0]
    assert "error_message" in profile
    assert CHINESE.search(box.cli("list", env=ZH).stderr)
