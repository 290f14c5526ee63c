"""The longest stall of the window, under a worker printing 10 MB/s and in a long history.

A timer asks to run every 2 ms, and a stall is the time between two of its runs. `cpu` is the most
that the window's own thread used in one such gap: the rest of a stall is the machine's.
Exits with 1 if a stall passes 100 ms. Draws offscreen unless QT_QPA_PLATFORM is set.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

sys.path.insert(0, str(Path(__file__).parents[1]))

from agent_box.gui.model.comments import LineComment, comments_of
from agent_box.gui.widgets import theme
from agent_box.gui.window import Window
from benchmarks.measures.history import copy_worker
from tests.gui.screenshots import spin, until
from tests.support import gui
from tests.support.box import Box

SESSIONS = 10_000
BYTES_A_SECOND = 10_000_000
SECONDS = 8
DIFF_LINES, COMMENTS, STEPS, TASKS = 50_000, 100, 10_000, 10_000
TARGET_MS = 100

# It keeps a tally, so that the rate that was really reached can be printed.
FLOOD = """#!/usr/bin/python3
import json, os, sys, time
start, sent, count = time.monotonic(), 0, 0
while True:
    count += 1
    line = f"line {count} " + "lorem ipsum " * 160
    if "-p" in sys.argv:
        call = {"type": "tool_use", "id": str(count), "name": "Bash", "input": {"command": line}}
        block = call if count % 2 else {"type": "text", "text": line}
        line = json.dumps({"type": "assistant", "message": {"content": [block]}})
    print(line)
    sent += len(line) + 1
    if count % 50 == 0:
        with open("rate.new", "w") as file:
            file.write(str(sent / (time.monotonic() - start)))
        os.replace("rate.new", "rate")
        time.sleep(max(0, start + sent / RATE - time.monotonic()))
""".replace("RATE", str(BYTES_A_SECOND))


def measure(name, activity):
    gaps, last = [], (time.perf_counter(), time.thread_time())

    def tick():
        nonlocal last
        now = time.perf_counter(), time.thread_time()
        gaps.append((now[0] - last[0], now[1] - last[1]))
        last = now

    timer = QTimer(timerType=Qt.TimerType.PreciseTimer, timeout=tick)
    timer.start(2)
    remark = activity() or ""
    timer.stop()
    wall, cpu = (max(column) * 1000 for column in zip(*gaps, strict=True))
    print(f"{name:<44}{wall:7.1f} ms{cpu:7.1f} ms  {remark}")
    return wall


def run(box, window):
    def idle():
        spin(SECONDS * 1000)

    def flooded(activity, **job):
        def during():
            activity()
            return f"{float((box.project / 'rate').read_text()) / 1e6:.1f} MB/s"

        worker = box.start(**job)
        stall = measure(
            f"{'agent' if 'prompt' in job else 'command'} printing, {activity.__name__}", during
        )
        assert box.call("worker.cancel", id=worker)["cancelled"], "the worker ended by itself"
        return stall

    def watching():
        window.go("tasks")
        until(window.task_model.running)
        window.tasks.open_task(window.task_model.running()[0]["task"])
        idle()

    def scrolling():
        page = window.sessions
        window.go("sessions")
        until(lambda: page.table.scrollToBottom() or len(page.rows.items) > SESSIONS)
        idle()

    print(f"{'':<44}{'longest':>10}{'cpu':>10}")
    measure("idle (the baseline)", idle)
    gui.insert_sessions(box, SESSIONS)
    return max(
        flooded(watching, argv=["claude"]),
        flooded(watching, profile="work", prompt="flood"),
        flooded(scrolling, profile="work", prompt="flood"),
        *reviewing(box, window),
    )


def scroll_through(view):
    bar = view.verticalScrollBar()
    for part in range(101):
        bar.setValue(bar.maximum() * part // 100)
        spin(10)


def code(call, label):
    """Two versions of this differ in two words of every line, so each line has highlights."""
    lines = range(DIFF_LINES // 2)
    return "".join(f"total_{n} = {call}({n}, '{label}')  # a remark\n" for n in lines)


def reviewing(box, window):
    (box.project / "big.py").write_text(code("compute", "label"))
    new = code("estimate", "title")
    play = [*[["tool", "Bash", "pytest -q"]] * STEPS, ["write", "big.py", new], ["report", "Ok."]]
    gui.install_agent(box, {"big": play})
    task, page = box.finish(profile="work", prompt="big")["id"], window.tasks
    window.go("tasks")
    entries = window.task_model.tasks
    until(lambda: task in entries and not entries[task].running)

    def transcript():
        page.open_task(task)
        until(lambda: task in page.task_page.task_tabs.views["conversation"].turns)
        steps = page.task_page.task_tabs.views["conversation"].turns[task].steps
        until(lambda: len(steps.rows.items) == STEPS)
        scroll_through(steps)

    def write_comments():
        lines, comments = new.splitlines(), comments_of(window.task_model, task)
        for line in range(1, len(lines), len(lines) // COMMENTS):
            text = "Is an estimate good enough here? " * 4
            comments.add(LineComment("big.py", "new", line, line, lines[line - 1], text))

    def diff():
        page.task_page.task_tabs.choose("changes")
        view = page.task_page.task_tabs.views["changes"]
        until(lambda: view.pane.patch)
        scroll_through(view.pane)
        for button in (view.tools.look.buttons["split"], view.tools.wrap):
            button.click()
            scroll_through(view.pane)
        pane = view.pane
        assert len(pane.patch.marks) == DIFF_LINES
        assert len(pane.patch.words(0)) == 2
        assert sum(bool(card.places) for card in pane.shown.cards) == COMMENTS

    def tasks():
        page.show_list()
        window.task_model.load("open")
        until(lambda: len(page.list.rows.items) > TASKS)
        scroll_through(page.list.table)
        for typed in ("b", "bi", "big", ""):
            page.list.search.setText(typed)
            spin(50)

    yield measure(f"a transcript of {STEPS:,} steps", transcript)
    write_comments()
    yield measure(f"a diff of {DIFF_LINES:,} lines, {COMMENTS} comments", diff)
    copy_worker(box, task, task + TASKS)
    yield measure(f"{TASKS:,} tasks: loading, scrolling, searching", tasks)


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    theme.apply(app, dark=False)
    with tempfile.TemporaryDirectory(prefix="box-") as root:
        box = Box(Path(root).resolve())
        for name in gui.FOREIGN:
            os.environ.pop(name, None)
        os.environ.update(box.env)
        box.script("claude", FLOOD)
        window = Window(QSettings(f"{root}/gui.ini", QSettings.Format.IniFormat))
        try:
            gui.create_profile(box)
            window.show()
            until(lambda: window.profile_model.listed)
            longest = run(box, window)
        finally:
            window.close()
            box.close()
    print(f"Longest stall under load: {longest:.1f} ms (target: none over {TARGET_MS} ms)")
    return int(longest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
