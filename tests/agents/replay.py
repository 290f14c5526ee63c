"""Feeding a conversation by hand. `streams/` holds abridged output of the pinned programs."""

import json
from pathlib import Path

from agent_box.core.agents import agent_for
from agent_box.core.agents.base import Job

STREAMS = Path(__file__).parent / "streams"
RECORDED = ("cc", "codex", "opencode", "hermes", "dsh")


def recording(kind):
    """The other agents speak ACP, so OpenCode's recording reaches their readers too."""
    return kind if kind in RECORDED else "opencode"


def lines(name):
    return (STREAMS / name).read_text().splitlines()


def of_kind(events, kind, key=None):
    return [event[key or kind] for event in events if event["kind"] == kind]


def calls(events):
    """The last word on each tool call, in order."""
    latest = {action["call"]: action for action in of_kind(events, "action")}
    return [(action["title"], action["status"]) for action in latest.values()]


def notices(events, code):
    return [event["text"] for event in events if event.get("code") == code]


def usage(tokens_in, tokens_out, cost=None):
    return {"input_tokens": tokens_in, "output_tokens": tokens_out, "cost_usd": cost}


class Replay:
    def __init__(self, agent_type, prompt="hello", **job):
        self.talk = agent_for(agent_type).conversation(Job(prompt, "/project", "mine", **job))
        self.events = []
        self.shown = b""

    def feed(self, *messages):
        for message in messages:
            self.events += self.talk.feed(
                message if isinstance(message, str) else json.dumps(message)
            )
        return self

    def play(self, name):
        return self.feed(*lines(f"{name}.jsonl"))

    def log(self, *log_lines):
        for line in log_lines:
            shown, events = self.talk.feed_stderr(f"{line}\n".encode())
            self.shown += shown
            self.events += events
        return self

    def end(self, exit_code=0, stderr=""):
        self.events += self.talk.flush()
        return self.talk.outcome(exit_code, stderr)

    def sent(self):
        return [json.loads(line) for line in self.talk.outbox.splitlines()]
