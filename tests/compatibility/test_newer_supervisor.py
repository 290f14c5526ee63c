"""States and kinds that only a newer supervisor knows are shown as plain text."""

import json
from typing import get_args

import anyio
import pytest

from agent_box.client import AsyncClient, Client
from agent_box.mcp import answers
from agent_box.text.display.task_view import EVENT_KINDS
from agent_box_protocol.objects import EventKind
from tests.support.box import AGENT_BOX
from tests.support.scenes import stub_profile

RENAMED = {
    '"state":"done"': '"state":"parked"',
    '"state":"dropped"': '"state":"archived"',
    '"kind":"ended"': '"text":"to the moon","kind":"moved"',
    '"change":"added"': '"change":"conjured"',
}


@pytest.fixture
def newer(box):
    """A relay to a real supervisor that renames things in its answers."""
    box.cli("run", "--", "sh", "-c", "echo out | tee made")
    box.cli("run", "-p", stub_profile(box), "REPORT all is well")
    box.cli("drop", 2)
    edits = ";".join(f"s/{old}/{new}/g" for old, new in RENAMED.items())
    relay = f"AGENT_BOX_HOME={box.home} {AGENT_BOX} relay"
    return str(box.script("newer", f"{relay} | sed --unbuffered '{edits}'"))


def test_the_command_line(box, newer):
    def printed(*args, code=0):
        done = box.cli("--via", newer, *args, code=code)
        return done.stdout + done.stderr

    assert printed("status").count("parked") == 2
    story = printed("status", 1)
    assert "#1 command · parked" in story
    assert "#1 moved: done" in story
    assert "conjured  made" in story
    assert "archived" in printed("status", 2)
    assert "archived" in printed("tasks", "--all")
    assert "parked" in printed("status", "--watch", 1)
    assert printed("logs", 1) == "out\nagent-box: moved: to the moon\n"
    assert "! moved: to the moon" in printed("logs", 2)
    # Nobody can say that an unknown state is a success.
    assert "parked" in printed("wait", 2, code=1)
    box.call("worker.wait", id=box.start("true"), take=False)
    assert "parked" in printed("inbox")
    assert "archived" in printed("drop", 3)


def test_the_python_clients_and_mcp(box, newer):
    async def kinds():
        async with AsyncClient(via=newer) as client:
            return [event["kind"] async for event in client.events(1)]

    assert anyio.run(kinds)[-1] == "moved"
    with Client(via=newer) as client:
        assert list(client.events(1))[-1]["kind"] == "moved"
        worker, task = client.wait(2), client.call("task.status", id=2)
    answer = json.loads(json.dumps(answers.full(task, worker)))
    assert (answer["state"], answer["task_state"]) == ("parked", "archived")
    assert answers.doing(worker) == "#2 parked"


def test_the_known_event_kinds_are_the_protocols():
    assert set(get_args(EventKind)) == EVENT_KINDS
