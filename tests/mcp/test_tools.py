import re
import subprocess
import sys

import pytest

from tests.mcp.model import served
from tests.support.scenes import (
    GATE,
    STUB,
    CuttableRelay,
    inbox,
    open_gate,
    read_until,
    stub_profile,
)

pytestmark = pytest.mark.anyio


async def test_a_task_from_start_to_close(box):
    async with served(box, "-p", "work") as model:
        assert len((await model.client.list_tools()).tools) == 12
        started = await model.ask("delegate", prompt=f"RUN {GATE}; echo 好 > out\nREPORT made it")
        assert (started["id"], started["state"]) == (1, "running")
        assert "delegate_continue" not in started["next"]
        assert (await model.ask("delegate_wait", id=1, seconds=0))["state"] == "running"
        assert "Waiting on #1" in await model.refusal("delegate_continue", id=1, text="more")
        assert "if_running" in await model.refusal("delegate_close", id=1)
        assert "no report yet" in await model.refusal("delegate_read", id=1)

        async def progress(done, total, message):
            if "Bash: until" in message:
                open_gate(box)

        result = await model.ask("delegate_wait", progress, id="#1")
        assert result["report"] == "made it"
        assert {"path": "out", "change": "added"} in result["files"]
        assert inbox(box) == []
        assert (await model.ask("delegate_read", id=1, path="out"))["text"] == "好\n"
        assert (await model.ask("delegate_continue", id=1, text="RUN sleep 99"))["id"] == 2
        assert (await model.ask("delegate_cancel", id=2))["cancelled"] is True
        assert box.sandboxed() == []
        assert (await model.ask("delegate_close", id=2))["task_state"] == "done"
    assert "(asked by mcp)" in box.cli("status", 1).stdout


async def test_a_long_report_is_read_in_whole_characters(box):
    report = "长" * 30_000
    async with served(box) as model:
        await model.ask("delegate", prompt=report, profile="work")
        assert "report_cut" in await model.ask("delegate_wait", id=1)
        parts = [await model.ask("delegate_read", id=1)]
        while offset := parts[-1].get("next_offset"):
            parts.append(await model.ask("delegate_read", id=1, offset=offset))
    assert "".join(part["text"] for part in parts) == report


async def test_the_limit_names_whom_it_waits_on(box):
    async with served(box, "-p", "work") as model:
        box.start("sleep 99 # private", scratch=True)
        await model.ask("delegate", prompt="RUN sleep 98")
        refusal = await model.refusal("delegate", prompt="hi")
    assert "#1 (the user's own" in refusal
    assert "#2 (cc: RUN sleep 98)" in refusal
    assert "private" not in refusal
    assert box.json("status", 2)["state"] == "running"


@pytest.mark.parametrize("remote", [False, True])
async def test_nothing_outside_the_roots_is_within_reach(box, remote):
    outside = box.user_home / "project-two"
    outside.mkdir()
    (box.project / "link").symlink_to(outside)
    (box.project / "sub").mkdir()
    via = ["--via", CuttableRelay(box).command] if remote else []
    async with served(box, "-p", "work", *via) as model:
        for cwd in ("..", "../project-two", str(outside), "link", "link/.", "missing"):
            assert "not a directory inside" in await model.refusal("delegate", prompt="x", cwd=cwd)
        box.cli("run", "-d", "-p", "work", "--cwd", "link", "RUN sleep 99")
        for tool in ("status", "wait", "continue", "cancel", "read", "close"):
            assert "outside" in await model.refusal(f"delegate_{tool}", id=1)
        assert (await model.ask("delegate_status"))["tasks"] == []

        await model.ask("delegate", prompt="hi", cwd="sub")
        await model.ask("delegate_wait", id=2)
        (outside / "notes").write_text("private")
        await model.refusal("delegate_read", id=2, path="../link/notes")
        (box.project / "sub").rmdir()
        (box.project / "sub").symlink_to(outside)
        await model.refusal("delegate_continue", id=2)
        await model.refusal("delegate_read", id=2, path="notes")
    assert [worker["state"] for worker in box.json("status")] == ["running", "done"]


async def test_a_model_cannot_widen_the_sandbox(box):
    (box.user_home / "more").mkdir()
    stub_profile(box, "other")
    stub_profile(box, "closed", "--net", "none")
    async with served(box, "-p", "work", "-p", "closed") as model:
        for name, value in (
            ("rw", ["/"]),
            ("secrets", True),
            ("snapshot", False),
            ("gateway", False),
        ):
            assert f"not {name}" in await model.refusal("delegate", prompt="x", **{name: value})
        assert "work, closed" in await model.refusal("delegate", prompt="x", profile="other")
        profiles = (await model.ask("delegate_status"))["profiles"]
        assert [profile["name"] for profile in profiles] == ["closed", "work"]
        wider = ("--rw ../more", "--env A=1", "--secrets", "--no-snapshot", "--no-gateway")
        wider += ("--net public", "--allow-host a.test")
        for options in (*(f"work {it}" for it in wider), "closed --net host", "other"):
            number = box.json("run", "-p", *options.split(), "hi")["id"]
            assert "cannot give" in await model.refusal("delegate_continue", id=number)
        number = box.json("run", "-p", "closed", "hi")["id"]
        await model.ask("delegate_continue", id=number)


async def test_a_task_that_is_open_in_a_terminal_is_left_to_the_user(box):
    async with served(box) as model:
        box.script("stub", STUB)
        box.script("claude", f'case "$1" in -p) exec stub "$@" ;; esac; echo ready; {GATE}')
        box.cli("run", "hi")
        read_until(box.spawn("open", 1).stdout, "ready")
        for tool, more in (("close", {}), ("close", {"if_running": "stop"}), ("continue", {})):
            refusal = await model.refusal(f"delegate_{tool}", id=1, **more)
            assert "open in a terminal" in refusal
            assert "Ask the user" in refusal
        assert (await model.ask("delegate_status", id=1))["task_state"] == "open"


async def test_a_model_is_told_of_tools_and_never_of_flags(box):
    box.env["AGENT_BOX_LANG"] = "zh"  # A model reads English, whatever the user's language.
    async with served(box) as model:
        said = [await model.refusal("delegate", prompt="hi", retry=1)]
        said.append(await model.refusal("delegate", prompt="hi", profile="nobody"))
        await model.ask("delegate", prompt="RUN touch package.json")
        said += (await model.ask("delegate_wait", id=1))["warnings"]
        await model.ask("delegate", prompt="RUN touch .envrc")
        said.append((await model.ask("delegate_wait", id=2))["held"])
        await model.ask("delegate_close", id=2)
        said.append(closed := await model.refusal("delegate_continue", id=2))
        stub_profile(box, "other")
        said.append(several := await model.refusal("delegate", prompt="hi"))
    assert "ask the user" in closed.lower()
    assert "`profile`" in several
    controls = re.compile(r"(?<![\w/-])--[a-z]|(`|: )agent-box [a-z]|[\u4e00-\u9fff]")
    assert [text for text in said if controls.search(text)] == []


def test_a_root_that_no_worker_could_use_is_refused_at_the_start(box):
    at_home = box.cli("mcp", cwd=box.user_home, code=2).stderr
    assert "whole home folder. Name a project's folder with --dir." in at_home
    assert "--cwd" not in at_home + box.cli("mcp", "--dir", "nowhere", code=2).stderr
    assert "nowhere" in box.cli("mcp", "--dir", "nowhere", code=2).stderr
    assert "nobody" in box.cli("mcp", "-p", "nobody", code=2).stderr


def test_without_the_extra(box):
    code = "import sys; sys.modules['mcp'] = None; import agent_box.__main__"
    done = subprocess.run([sys.executable, "-c", code, "mcp"], env=box.env, capture_output=True)
    assert done.returncode == 2
    assert b"needs the mcp extra" in done.stderr
