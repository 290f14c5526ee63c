#!/usr/bin/python3
"""Stands in for `claude`: acts out the play whose name starts the prompt, as stream-json.

The plays are in `plays.json` beside this file. Each is a list of steps: `[verb, argument...]`.
"""

import itertools
import json
import sys
import time
from pathlib import Path

calls = itertools.count()


def emit(**message):
    print(json.dumps({"session_id": "stub", **message}), flush=True)


def block(**content):
    emit(type="assistant", message={"content": [content]})


def think(text):
    block(type="thinking", thinking=text)


def say(text):
    block(type="text", text=text)


def tool(name, subject, status="done", given=None):
    call = f"call{next(calls)}"
    block(type="tool_use", id=call, name=name, input=given or {"command": subject})
    if status != "running":
        result = {"type": "tool_result", "tool_use_id": call, "is_error": status == "failed"}
        emit(type="user", message={"content": [result]})


def plan(*todos):
    items = [{"content": text, "status": status} for status, text in todos]
    tool("TodoWrite", "", given={"todos": items})


def spend(asked, answered):
    usage = {"input_tokens": asked, "output_tokens": answered}
    emit(type="stream_event", event={"type": "message_delta", "usage": usage})


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def hold():
    """Until the test calls `open_gate`."""
    while not Path("~/.local/bin/gate.open").expanduser().exists():
        time.sleep(0.02)


def report(text, asked=300, answered=60, cost=0.02):
    usage = {"input_tokens": asked, "output_tokens": answered}
    emit(type="result", subtype="success", result=text, usage=usage, total_cost_usd=cost)


def interactive():
    write("arguments", " ".join(sys.argv[1:]))
    hold()
    sys.exit(3)


if "-p" not in sys.argv:
    interactive()
prompt = sys.stdin.read()
plays = json.loads(Path(__file__).with_name("plays.json").read_text())
emit(type="system", subtype="init")
name = next((name for name in plays if prompt.startswith(name)), None)
for verb, *arguments in plays[name] if name else [["report", f"You said: {prompt}"]]:
    globals()[verb](*arguments)
