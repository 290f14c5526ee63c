import os
import signal
from contextlib import aclosing

import anyio
import pytest

from agent_box import __version__
from agent_box.client import AsyncClient, BoxError, Client
from tests.support.box import eventually, freeze
from tests.support.rpc import output
from tests.support.scenes import GATE, CuttableRelay, open_gate

TWO_LINES = ["sh", "-c", f"echo a; {GATE}; echo b"]


@pytest.fixture(params=["socket", "relay"])
def via(request, box):
    box.cli("status")
    return CuttableRelay(box).command if request.param == "relay" else None


def test_run_events_wait_cancel(box, via):
    with Client(via=via) as client:
        worker = client.run(argv=["pwd"])
        assert output(client.events(worker["id"])) == f"{box.project}\n".encode()
        assert client.wait("#1")["state"] == "done"
        worker = client.run(argv=["sleep", "99"], scratch=True)
        assert client.wait(worker["id"], timeout_ms=0)["state"] == "running"
        assert client.cancel(worker["id"])["cancelled"]
        with pytest.raises(BoxError) as refusal:
            client.wait(9)
    assert refusal.value.kind == "not_found"
    assert {entry["by"] for entry in box.call("task.status", id=2)["history"]} >= {"python"}


@pytest.mark.anyio
async def test_both_clients_keep_a_projects_hosts(box, via):
    with Client(via=via) as client:
        assert client.allow("a.test")["added"] == ["a.test"]
        async with AsyncClient(via=via) as other:
            await other.allow(["b.test", "@npm"], cwd=box.project)
            assert (await other.allow(["a.test"], remove=True))["removed"] == ["a.test"]
            assert await other.allowed() == client.allowed()
        assert client.allowed() == {"project": str(box.project), "hosts": ["b.test", "@npm"]}
        with pytest.raises(BoxError, match="either"):
            client.call("hosts.list")


def test_a_request_may_be_made_in_the_middle_of_events(box, via):
    with Client(via=via) as client:
        for event in client.events(client.run(argv=TWO_LINES)["id"]):
            if event["kind"] == "output":
                client.cancel(event["id"])
    assert event["state"] == "cancelled"


def test_events_resume_after_a_dropped_link(box):
    relay, told, events = CuttableRelay(box), [], []
    with Client(via=relay.command, on_link=told.append) as client:
        # No PATH is sent through a relay, so the gate's folder must be named.
        for event in client.events(client.run(argv=TWO_LINES, ro=[box.bin])["id"]):
            events.append(event)
            if event["seq"] == 2:
                relay.cut()
                open_gate(box)
    assert events == box.events(1)
    assert [bool(trouble) for trouble in told] == [True, False]


@pytest.mark.anyio
async def test_async_events_resume_after_a_dropped_link(box):
    relay, events = CuttableRelay(box), []
    async with AsyncClient(via=relay.command) as client:
        async for event in client.events((await client.run(argv=TWO_LINES, ro=[box.bin]))["id"]):
            events.append(event)
            if event["seq"] == 2:
                relay.cut()
                open_gate(box)
    assert events == box.events(1)


@pytest.mark.anyio
async def test_cancelling_a_call_stops_no_worker_and_a_wait_delays_no_cancel(box, via):
    async with AsyncClient(via=via) as client:
        await client.run(argv=TWO_LINES)
        with anyio.move_on_after(0.3):
            await client.wait(1)
        async with aclosing(client.events(1)) as events:
            assert (await anext(events))["kind"] == "started"
        async with anyio.create_task_group() as group:
            group.start_soon(client.wait, 1)
            assert (await client.cancel(1))["cancelled"]


def test_a_hung_supervisor_does_not_hang_a_call(box):
    pid, told = box.call("hello")["pid"], []
    freeze(pid)
    try:
        with pytest.raises(BoxError, match="stopped answering"):
            Client(patience=0.05, on_link=told.append).call("hello")
        with pytest.raises(BoxError, match="stopped answering"):
            anyio.run(AsyncClient(patience=0.05).call, "hello")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert told == ["the supervisor stopped answering"]


def test_only_new_work_undoes_a_shutdown(box):
    box.cli("status")
    with Client() as client:
        client.call("hello")
        box.cli("shutdown")
        with pytest.raises(BoxError) as refusal:
            client.call("hello")
        assert refusal.value.data["running"] is False
        assert client.wait(client.run(argv=["true"])["id"])["state"] == "done"


@pytest.mark.fault(18)
def test_an_unknown_method_names_both_versions_and_the_remedy(box):
    box.cli("status")
    with Client() as client, pytest.raises(BoxError, match="agent-box shutdown") as refusal:
        client.call("worker.teleport")
    assert refusal.value.message.count(__version__) == 2


@pytest.mark.anyio
@pytest.mark.parametrize("kind", [Client, AsyncClient])
async def test_undoing_the_last_worker_and_pruning(box, kind):
    async def answer(value):
        return await value if kind is AsyncClient else value

    box.finish("echo good >a", snapshot=True)
    box.cli("exec", 1, "--", "sh", "-c", "echo bad >>a")
    with kind() as client:
        assert (await answer(client.undo(1, last=True)))["moved"] == []
        assert (box.project / "a").read_text() == "good\n"
        eventually(lambda: box.call("worker.prune", older_than_ms=0, unapplied=True)["workers"])
        await answer(client.prune(0, unapplied=True, dry_run=True))
        assert not (await answer(client.task(1)))["pruned"]
        await answer(client.prune(0, unapplied=True))
        assert (await answer(client.task(1)))["pruned"]
