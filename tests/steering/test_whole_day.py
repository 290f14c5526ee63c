"""A working day in a real terminal, with real Claude Code, and no command but agent-box."""

import re
from urllib.request import urlopen

import pytest

from tests.support.agents import agent_profile, scripted_model
from tests.support.box import AGENT_BOX
from tests.support.images import count_images, png
from tests.support.scenes import git
from tests.support.tmux import terminal

pytestmark = pytest.mark.agents

PROJECT = {
    "index.html": "<h1>Shop</h1>\n<p>Open</p>\n",
    "check.sh": "grep -q '<h1>' index.html && ! grep -q '<<<' index.html\n",
    ".agent-box.toml": 'check = "sh check.sh"\npreview = "python3 -m http.server 8000"\n',
}
# As Notepad saves it, and with an empty job.
JOBS = """\ufeffName the shop.
RUN: sed -i 's/Shop/Tea shop/' index.html
---
---
Welcome the visitor.
RUN: sed -i 's/Shop/Welcome/' index.html
---
Add a style sheet.
RUN: echo 'h1 { color: red }' >style.css
""".replace("\n", "\r\n")


class Day:
    """The prompt shows how many commands have ended, and the last one's exit code."""

    def __init__(self, opened):
        self.terminal = opened
        self._number = 1
        self.do(r"PS1='<\#:$?> '")

    def do(self, line, code=0):
        self.terminal.type(line)
        return self.finish(code)

    def finish(self, code=0):
        """What the command printed, once it has ended."""
        self._number += 1
        [found] = self.await_text(rf"<{self._number}:(\d+)>").groups()
        printed = self._since_prompt()
        assert int(found) == code, printed
        return printed

    def await_text(self, pattern):
        return self.terminal.until(lambda: re.search(pattern, self._since_prompt()), seconds=300)

    def _since_prompt(self):
        screen = self.terminal.tmux("capture-pane", "-p", "-J", "-S", "-")
        return screen.rpartition(f"<{self._number - 1}:")[2]


@pytest.fixture
def day(box):
    for name, text in PROJECT.items():
        (box.project / name).write_text(text)
    (box.user_home / "jobs.txt").write_bytes(JOBS.encode())
    (box.user_home / "shot.png").write_bytes(png())
    (box.user_home / ".gitconfig").write_text("[user]\nname = Me\nemail = me@example.invalid\n")
    (box.bin / "agent-box").symlink_to(AGENT_BOX)
    box.env["PAGER"] = "cat"
    git(box, "init", "-b", "main")
    git(box, "add", ".")
    git(box, "commit", "-m", "First")
    with scripted_model() as model:
        agent_profile(box, "cc", model)
        with terminal(box) as opened:
            yield Day(opened), model


def test_a_whole_day(box, day):
    day, model = day
    table = day.do("agent-box batch ~/jobs.txt")
    for title in ("Name the shop", "Welcome the visitor", "Add a style sheet"):
        assert re.search(f"passed.*{title}|{title}.*passed", table), table
    assert "+<h1>Tea shop</h1>" in day.do("agent-box diff 1")

    # A comment, an attachment, and a follow-up that goes wrong and is taken back.
    day.do("agent-box continue 1 --comment 'index.html:1: RUN: sed -i s/shop/Shop/ index.html'")
    assert "> 1 | <h1>Tea shop</h1>\n  2 | <p>Open</p>" in model.prompts()[-1]
    day.do("agent-box continue 3 --attach ~/shot.png 'RUN: sed -i s/red/teal/ style.css'")
    assert max(map(count_images, model.requests)) == 1
    assert "check failed" in day.do("agent-box continue 1 'RUN: rm index.html'", code=1)
    day.terminal.type("agent-box rewind 4")
    day.await_text(r"\[y/N\]")
    assert "check passed" in day.do("y")

    day.terminal.type("agent-box preview 1")
    with urlopen(day.await_text(r"http://localhost:\d+/")[0], timeout=60) as page:
        assert page.read().startswith(b"<h1>Tea Shop</h1>")
    day.terminal.press("C-c")
    day.finish(code=130)
    assert (box.project / "index.html").read_text() == PROJECT["index.html"]

    # The second landing meets the first, and the refusal names the way out.
    day.do("agent-box land 1")
    assert "agent-box continue 2 --sync" in day.do("agent-box land 2", code=1)
    merge = (
        "sed -i -e '/^[<=>][<=>]/d' -e /Welcome/d -e s/Tea/Welcome,\\ Tea/ index.html; git add -u"
    )
    day.do(f'agent-box continue 2 --sync "RUN: {merge}"')
    assert "Resolve the merge conflicts" in model.prompts()[-1]
    day.do("agent-box land 2")
    day.do("agent-box land 3")

    assert box.call("task.list")["tasks"] == []
    subjects = git(box, "log", "--format=%s").stdout.decode().splitlines()
    assert [it.rstrip(".") for it in subjects] == [
        "Add a style sheet",
        "Welcome the visitor",
        "Name the shop",
        "First",
    ]
    assert git(box, "status", "--porcelain").stdout == b""
    assert (box.project / "index.html").read_text() == "<h1>Welcome, Tea Shop</h1>\n<p>Open</p>\n"
    assert (box.project / "style.css").read_text() == "h1 { color: teal }\n"
    assert box.sandboxed() == []
