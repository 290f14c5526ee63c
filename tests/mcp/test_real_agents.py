import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.agents import agent_profile, scripted_model, setup, use_real_agents
from tests.support.box import AGENT_BOX
from tests.support.scenes import inbox, outlet

pytestmark = pytest.mark.agents
DOCS = (Path(__file__).parents[2] / "docs/mcp.md").read_text()


def shell(box, *command, env=None, **options):
    options = {"cwd": box.project, "env": box.env | (env or {}), "input": "", **options}
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    assert done.returncode == 0, done
    return done.stdout


def register(box, program):
    """Run the line that the docs give."""
    use_real_agents(box)
    (box.bin / "agent-box").symlink_to(AGENT_BOX)
    shell(box, *shlex.split(re.search(f"^{program} mcp add .*", DOCS, re.MULTILINE)[0]))


def call(tool, **arguments):
    return f"TOOL: mcp__agent-box__{tool} {json.dumps(arguments)}"


def test_claude_code_delegates_to_dsh_and_cancels_another(box):
    busy = outlet(box) / "busy"
    job = f"RUN: setsid sleep 999 & touch half {busy}; sleep 999"
    script = [
        call("delegate", profile="dsh", prompt="RUN: echo from-dsh > note.txt"),
        call("delegate_wait", id="#1", seconds=200),
        call("delegate_read", id=1, path="note.txt"),
        call("delegate", profile="dsh", prompt=job),
        f"RUN: until [ -e {busy} ]; do sleep 0.1; done",
        call("delegate_cancel", id=2),
    ]
    with scripted_model() as model:
        agent_profile(box, "dsh", model)
        box.cli("edit", "dsh", "--rw", busy.parent)
        register(box, "claude")
        stream = shell(
            box,
            *("claude", "-p", "--output-format", "stream-json", "--verbose"),
            *("--allowedTools", "mcp__agent-box", "Bash"),
            input="\n".join(script),
            env=setup("cc", model.url)[0],
        )
    messages = [m["message"] for m in map(json.loads, stream.splitlines()) if m["type"] == "user"]
    results = [message["content"][0]["content"] for message in messages]
    _, waited, read, _, _, cancelled = [r if isinstance(r, str) else r[0]["text"] for r in results]
    assert json.loads(waited)["report"] == "done: 1 commands"
    assert json.loads(read)["text"] == "from-dsh\n"
    assert [path.name for path in box.project.iterdir()] == ["note.txt"]
    assert box.json("status", 2)["files"] == [{"path": "half", "change": "added"}]
    assert json.loads(cancelled)["cancelled"] is True
    assert box.sandboxed() == []
    assert inbox(box) == []


def test_codex_takes_the_registration(box):
    register(box, "codex")
    transport = json.loads(shell(box, "codex", "mcp", "get", "agent-box", "--json"))["transport"]
    assert (transport["command"], transport["args"]) == ("agent-box", ["mcp"])
