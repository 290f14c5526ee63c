"""Real agents on llama.cpp's server with a small real model, set up as docs/agents.md says."""

import re
import signal
import socket
import subprocess
import urllib.error
import urllib.request
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.agents import KEY, use_real_agents
from tests.support.box import AGENT_BOX, eventually, freeze
from tests.support.projects import TOOLS

pytestmark = [pytest.mark.agents, pytest.mark.toolchains]

SERVER = TOOLS / "model-server"
MANUAL = Path(__file__).parents[2] / "docs/agents.md"
# Short replies that are the same each time, from one thread that leaves other tests their share.
FOR_TESTS = "--metrics --offline -c 8192 -n 12 --temp 0 --cache-ram 0 --parallel 1 --threads 1"
QUESTION = "What is the capital of France?"


def recipe(port):
    """The manual's blocks: the server's command, and the profiles for Claude Code and Codex."""
    section = MANUAL.read_text().partition("### A local model\n")[2].partition("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section.replace("8080", str(port)), re.DOTALL)


def counts(port):
    """The server's own counters, or none while it starts."""
    url, found = f"http://127.0.0.1:{port}/metrics", Counter()
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {KEY}"})
    try:
        with urllib.request.urlopen(request) as reply:
            for name, value in re.findall(r"(?m)^llamacpp:(\w+) (\d+)$", reply.read().decode()):
                found[name] = int(value)
    except urllib.error.HTTPError as error:
        error.close()
    except OSError:
        pass
    return found


@pytest.fixture
def server(box):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (box.root / "model.gguf").symlink_to(SERVER / "model.gguf")
    command = f"exec {recipe(port)[0].strip()} {FOR_TESTS}"
    env = {"PATH": f"{SERVER}/bin", "LLAMA_API_KEY": KEY}
    with subprocess.Popen(["/bin/sh", "-c", command], cwd=box.root, env=env) as server:
        try:
            eventually(lambda: server.poll() is not None or counts(port), seconds=120)
            assert server.poll() is None
            server.port = port
            yield server
        finally:
            server.kill()


def shortened(box, agent_type):
    """An agent's own instructions would take this model minutes to read."""
    if agent_type == "cc":
        return ["--bare", "--tools=", "--system-prompt=Answer briefly."]
    (box.project / "instructions").write_text("Answer briefly.")
    return ["-c", f"model_instructions_file={box.project}/instructions"]


def held_by_sandbox(box):
    """The variables and arguments of the worker's processes."""
    held = []
    for process in box.sandboxed():
        with suppress(OSError):
            held += [
                Path(f"/proc/{process.pid}/{it}").read_bytes() for it in ("environ", "cmdline")
            ]
    return b"".join(held)


@pytest.mark.parametrize(("agent_type", "block"), [("cc", 1), ("codex", 2)])
def test_an_agent_finishes_without_the_key_and_is_metered_exactly(box, server, agent_type, block):
    port = server.port
    use_real_agents(box)
    (box.bin / "agent-box").symlink_to(AGENT_BOX)
    env = box.env | {"LLAMA_API_KEY": KEY}
    subprocess.run(["bash", "-ec", recipe(port)[block]], env=env, cwd=box.project, check=True)
    [profile] = (box.home / "profiles").iterdir()

    arguments = [f"--agent-arg={it}" for it in shortened(box, agent_type)]
    freeze(server.pid)  # The agent waits for its answer while it is looked at.
    number = int(box.cli("run", "-d", "-p", profile.name, *arguments, QUESTION).stdout)
    held = eventually(lambda: b"_KEY=" in (it := held_by_sandbox(box)) and it)
    server.send_signal(signal.SIGCONT)
    worker, served = box.call("worker.wait", id=number), counts(port)
    assert worker["state"] == "done", box.cli("logs", number)
    assert "Paris" in worker["report"]
    assert (worker["blocked"], worker["held"]) == (None, None)

    written = [it for it in (box.home / "workers").rglob("*") if it.is_file()]
    assert KEY.encode() not in b"".join([held, *(it.read_bytes() for it in written)])

    usage, meter = worker["progress"]["usage"], worker["meter"]
    assert (meter["source"], meter["complete"], usage["cost_usd"]) == ("gateway", True, None)
    assert usage["input_tokens"] - meter["cached_tokens"] == served["prompt_tokens_total"] > 0
    assert usage["output_tokens"] == served["tokens_predicted_total"] > 0
