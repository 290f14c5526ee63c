import pytest

from tests.support.box import eventually
from tests.support.scenes import GATE, CuttableRelay, ended, inbox, open_gate, repository


def test_the_live_view_gives_way_to_the_report(box, work, terminal):
    box.configure(quiet_after_ms=500)
    (box.project / "job").write_text(f"PLAN 先读,then write\nRUN {GATE}\nREPORT all well")
    terminal.run("agent-box run -p work --timeout 10m - < job")
    terminal.expect(
        "quiet for", "step 2", "/ 10m 00s", "tokens unknown", "└ Bash: until", "[ ] 先读"
    )
    open_gate(box)
    screen = terminal.expect("[exit 0]")
    assert screen.count("all well") == 1
    assert "quiet" not in screen


def test_ctrl_c_cancels_through_a_relay(box, work, terminal):
    terminal.run(f"agent-box run --via {CuttableRelay(box).command} -p work 'RUN sleep 99'")
    terminal.expect("└ Bash: sleep 99")
    terminal.press("C-c")
    terminal.expect("cancelled", "[exit 137]")
    assert box.sandboxed() == []


def test_closing_the_terminal_only_detaches(box, work, terminal):
    terminal.run(f"agent-box run -p work 'RUN {GATE}'")
    terminal.expect("└ Bash")
    terminal.close()
    eventually(lambda: not any("run" in argv for argv in box.commands().values()))
    open_gate(box)
    assert ended(box, 1)["state"] == "done"
    assert inbox(box) == [1]


def test_watching_shows_a_lost_link_as_quiet(box, terminal):
    relay = CuttableRelay(box)
    box.finish("true")
    terminal.run(f"agent-box status -w --via {relay.command}")
    terminal.expect("done")
    box.start("echo busy; sleep 99")
    terminal.expect("running", "└ busy")
    relay.cut(for_good=True)
    screen = terminal.expect("[exit 69]")
    assert "quiet for" in screen
    assert "└ busy" in screen


@pytest.mark.parametrize(
    ("keys", "code", "task", "worker"),
    [
        (["1", "Enter"], 0, "done", "cancelled"),
        (["x", "Enter", "2", "Enter"], 0, "done", "running"),
        (["Enter"], 1, "open", "running"),
        (["C-c"], 1, "open", "running"),
    ],
)
def test_closing_asks_first(box, terminal, keys, code, task, worker):
    terminal.run(f"agent-box done {box.start('sleep 99')}")
    terminal.expect("still running", "Stop it and close", "leave it running", "Go back", "Choose")
    for key in keys:
        terminal.press(key)
    terminal.expect(f"[exit {code}]")
    found = box.call("task.status", id=1)
    assert (found["state"], found["worker"]["state"]) == (task, worker)


def test_prune_asks(box, terminal):
    box.finish("true")
    terminal.run("agent-box prune --older-than 0s")
    terminal.expect("workers/1", "[y/N]")
    terminal.type("y")
    terminal.expect("Freed", "[exit 0]")


def test_a_workers_text_cannot_drive_the_terminal(box, work, terminal):
    repository(box)
    title = r"\e]2;owned\e\\"
    (box.project / "job").write_text(f"SAY [red]{title}\nRUN echo '{title}' > f\nREPORT {title}")
    for command in ("run -p work --worktree - < job", "diff 1", "files 1 f", "logs 1"):
        terminal.run(f"agent-box {command}; echo {command[:3]}$?")
        assert r"\x1b]2;owned" in terminal.expect(f"{command[:3]}0", "[exit 0]")
    assert "[red]" in terminal.screen()
    assert terminal.title() != "owned"


def test_no_color(box, terminal):
    box.finish("true")
    terminal.run("agent-box status")
    terminal.expect("[exit 0]")
    assert "\x1b[32m" in terminal.screen(colours=True)
    terminal.run("NO_COLOR=1 agent-box status; echo plain$?")
    terminal.expect("plain0")
    assert "\x1b" not in terminal.screen(colours=True)
