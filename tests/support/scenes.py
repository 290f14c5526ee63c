"""What the front ends' tests set up: a stub agent, a relay that can be cut, and a repository."""

import contextlib
import subprocess

from .box import AGENT_BOX, end_process, eventually

# Stands in for Claude Code. Each line of the prompt is a directive; with none, it reports the
# prompt. `\e` is the escape character.
STUB = r"""#!/usr/bin/python3
import json, os, subprocess, sys

def emit(**message):
    print(json.dumps(message), flush=True)

def assistant(**block):
    emit(type="assistant", message={"content": [block]})

prompt = report = sys.stdin.buffer.read().decode()
result = {"subtype": "success"}
emit(type="system", subtype="init", session_id="stub")
for number, line in enumerate(prompt.replace("\\e", "\x1b").split("\n")):
    verb, _, rest = line.partition(" ")
    if verb == "SAY":
        assistant(type="text", text=rest)
    elif verb == "PLAN":
        todos = [{"content": text, "status": "pending"} for text in rest.split(",")]
        assistant(type="tool_use", id=str(number), name="TodoWrite", input={"todos": todos})
    elif verb == "RUN":
        assistant(type="tool_use", id=str(number), name="Bash", input={"command": rest})
        failed = subprocess.call(rest, shell=True, stdout=sys.stderr) != 0
        block = {"type": "tool_result", "tool_use_id": str(number), "is_error": failed}
        emit(type="user", message={"content": [block]})
    elif verb == "CALL":  # CALL CODE COMMAND: like RUN, with the result as Claude Code words it.
        code, _, rest = rest.partition(" ")
        assistant(type="tool_use", id=str(number), name="Bash", input={"command": rest})
        said = f"Exit code {code}\n" * (code != "0") + subprocess.getoutput(rest)
        block = {"type": "tool_result", "tool_use_id": str(number), "is_error": code != "0"}
        emit(type="user", message={"content": [block | {"content": said}]})
    elif verb == "COST":
        result["total_cost_usd"] = float(rest)
    elif verb == "SPEND":
        result["usage"] = {"input_tokens": int(rest), "output_tokens": 20}
    elif verb == "FAIL_IF" and os.path.exists(rest):  # It fails with what that file says.
        report, result["is_error"] = open(rest).read(), True
        os.unlink(rest)
    elif verb in ("REPORT", "FAIL"):
        report, result["is_error"] = rest, verb == "FAIL"
if not result.get("is_error"):
    assistant(type="text", text=report)
emit(type="result", session_id="stub", result=report, **result)
"""

# `ask PROMPT [MODEL]` makes one call to the profile's model, and prints the reply.
ASK = r"""body='{"model": "%s", "stream": true, "messages": [{"role": "user", "content": "%s"}]}'
printf "$body" "${2:-claude-sonnet-4-5}" "$1" | curl -sSN --fail-with-body -d @- \
    -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages"
"""


def gate(name="gate"):
    """A shell command that lasts until `open_gate`, in whichever workspace it runs.

    A private copy does not show what the test writes in the project meanwhile. So the gate is a
    file beside the stubs, in a folder that every sandbox sees as it is now.
    """
    return f"until [ -e ~/.local/bin/{name}.open ]; do sleep 0.02; done"


GATE = gate()


def stub_profile(box, name="work", *options):
    box.script("claude", STUB)
    box.cli("create", name, "--type", "cc", *options)
    return name


def open_gate(box, name="gate"):
    (box.bin / f"{name}.open").touch()


def close_gate(box, name="gate"):
    (box.bin / f"{name}.open").unlink()


def outlet(box):
    """A folder for `rw`, through which a worker shows the test files that are never applied."""
    folder = box.root / "outlet"
    folder.mkdir(exist_ok=True)
    return folder


def ended(box, worker_id):
    """The worker once it has ended, with its result left in the inbox."""
    return box.call("worker.wait", id=worker_id, take=False)


def inbox(box):
    return [worker["id"] for worker in box.call("inbox.list")["workers"]]


def read_until(stream, text):
    heard = b""
    while text.encode() not in heard:
        chunk = stream.read1()
        assert chunk, f"ended without {text!r}: {heard!r}"
        heard += chunk
    return heard


class CuttableRelay:
    """`command` is a real relay for `--via`."""

    def __init__(self, box):
        self._pids = box.root / "relay-pids"
        self._barred = box.root / "relay-barred"
        script = (
            f"[ -e {self._barred} ] && {{ echo no route >&2; exit 255; }}\n"
            f"echo $$ >> {self._pids}\nexec {AGENT_BOX} relay"
        )
        self.command = str(box.script("cuttable-relay", script))

    def pids(self):
        return [int(pid) for pid in self._pids.read_text().split()]

    def cut(self, *, for_good=False):
        """Kill the relays that have been started so far."""
        pids = eventually(self.pids)
        self._pids.write_text("")
        if for_good:
            self._barred.touch()
        for pid in pids:
            # A client that loses one of its relays may close the others before their turn.
            with contextlib.suppress(ProcessLookupError):
                end_process(pid)


def git(box, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, *args]
    return subprocess.run(command, cwd=box.project, env=box.env, check=True, capture_output=True)


def repository(box):
    (box.project / "a.txt").write_text("one\n")
    git(box, "init")
    git(box, "add", ".")
    git(box, "commit", "-m", "First")
