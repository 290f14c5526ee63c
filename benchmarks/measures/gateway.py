"""What the gateway adds to a reply's first byte, and its memory under a large reply."""

import json
from pathlib import Path

from tests.support.scripted_model import Handler, scripted_model

from ..table import Row, compare, figure
from ..user import new_user

LARGE = 100_000_000
EVENT = {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "word " * 200}}
# Runs in the sandbox. It times the model's replies.
CLIENT = """\
import http.client, json, os, statistics, sys, time

def first_byte(url, model="claude-sonnet-4-5"):
    began, link = time.perf_counter(), http.client.HTTPConnection(url.removeprefix("http://"))
    body = json.dumps({"model": model, "stream": True, "messages": []})
    link.request("POST", "/v1/messages", body, {"x-api-key": os.environ["ANTHROPIC_API_KEY"]})
    reply = link.getresponse()
    assert reply.status == 200 and reply.read(1)
    taken = (time.perf_counter() - began) * 1000
    while reply.read(1 << 20):
        pass
    return taken

def say(word):
    print(word, flush=True)
    while not os.path.exists(word):
        time.sleep(0.05)

url = os.environ["ANTHROPIC_BASE_URL"]
median = statistics.median([first_byte(url) for _ in range(250)][50:])
json.dump(median, open(sys.argv[1], "w"))
if sys.argv[1] == "ours":
    say("small")
    first_byte(url, "large")
    say("large")
"""


class Upstream(Handler):
    disable_nagle_algorithm = True

    def answer(self, api, turn, body, *, is_stream):
        if body["model"] != "large":
            super().answer(api, turn, body, is_stream=is_stream)
            return
        line = f"data: {json.dumps(EVENT)}\n\n"
        self.reply(200, "text/event-stream", line * (LARGE // len(line) + 1))


def peak_megabytes(user):
    (pid,) = {it.pid for it, argv in user.commands().items() if "agent_box.core.proxy" in argv}
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure():
    with new_user() as user, scripted_model(Upstream) as model:
        env = ["--env=ANTHROPIC_API_KEY=dummy-key-1234", f"--env=ANTHROPIC_BASE_URL={model.url}"]
        user.agent_box("create", "work", "--type", "cc", *env)
        (user.project / "client.py").write_text(CLIENT)
        command = ["python3", "client.py"]
        user.stdout(argv=[*command, "direct"], profile="work", gateway=False, net="host")
        worker = user.start(argv=[*command, "ours"], profile="work")
        peaks = {}
        for word in ("small", "large"):
            user.await_output(worker, word)
            peaks[word] = peak_megabytes(user)
            (user.project / word).touch()
        direct, ours = (float((user.project / it).read_text()) for it in ("direct", "ours"))
    yield compare("A reply's first byte", ours, "on the host's network", direct)
    yield Row("Added to it", figure(ours - direct, "ms"), target="≤ 5 ms", met=ours - direct <= 5)
    peak = peaks["large"]
    yield Row(
        "The network helper's peak memory", figure(peak, "MB"), target="< 55 MB", met=peak < 55
    )
    title = f"The gateway's peak memory after a reply of {LARGE // 10**6} MB"
    yield compare(title, peaks["large"], "before it", peaks["small"], unit="MB", at_most=1.1)
