import signal

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from agent_box.gui.widgets.controls import ElidedLabel
from tests.support import gui
from tests.support.agents import agent_profile, scripted_model
from tests.support.scenes import open_gate
from tests.support.workloads import serve_with

CONTROL = Qt.KeyboardModifier.ControlModifier


def lines(checklist):
    return [line.text() for line in checklist.findChildren(ElidedLabel) if line.isVisible()]


def kinds(box, task_id):
    return [
        (entry["kind"], entry["by"]) for entry in box.call("task.status", id=task_id)["history"]
    ]


def test_start_watch_and_read_the_results(box, user):
    form = user.new_task("work on the 测试", box.project)
    user.click(form.start)
    task_page = user.open_task(1, "running")
    user.until(lambda: "Step 2 · 1.5k tokens" in task_page.action_bar.figures.text())
    progress = task_page.task_tabs.views["progress"]
    assert task_page.header.title.text() == "work on the 测试"
    assert progress.thought.text() == "The retry loop looks wrong."
    assert lines(progress.recent)[-1] == "Bash · pytest -q"
    assert lines(progress.todos) == ["Read the code", "Run the tests"]
    assert user.offered(task_page) == ["Stop Claude Code"]
    assert user.window.tasks.slots.label.text() == "1 of 2 slots in use"
    assert not form.isVisible()
    assert kinds(box, 1) == [("started", "gui")]

    open_gate(box)
    user.open_task(1, "done")
    assert user.offered(task_page) == ["Add requirement", "Done"]
    assert user.turn(task_page, 1).report.toPlainText() == "All green."
    assert user.window.tasks.slots.label.text() == "0 of 2 slots in use"
    assert [file["path"] for file in user.changes(task_page).files.rows.items] == ["notes.txt"]

    user.act(task_page, "done")
    user.until(user.window.tasks.list.empty.isVisible)
    user.click(user.window.tasks.filter.buttons["closed"])
    user.until(lambda: user.listed() == [1])
    task_page = user.open_task(1)
    assert user.offered(task_page) == ["Reopen"]
    user.act(task_page, "reopen")
    user.until(task_page.action_bar.buttons["add"].isVisible)


def test_the_files_of_a_run_in_place_can_be_read(box, user):
    open_gate(box)
    box.finish(profile="work", prompt="work", snapshot=False)
    files = user.tab(user.open_task(1, "done"), "files")
    paths = [file["path"] for file in user.until(lambda: files.table.rows.items)]
    files.table.selectRow(paths.index("notes.txt"))
    user.until(lambda: files.pane.toPlainText() == "half-way")


def test_the_keyboard_alone_starts_and_stops_a_task(box, user):
    box.finish(profile="work", prompt="hello")
    user.press(Qt.Key.Key_N, CONTROL)
    form = user.window.tasks.new_task_form
    user.until(lambda: form.settings.folder.text() == str(box.project))  # the profile's latest
    user.qtbot.keyClicks(QApplication.focusWidget(), "work")
    user.press(Qt.Key.Key_Return, CONTROL)
    task_page = user.open_task(2, "running")
    assert not form.isVisible()
    for _ in range(8):
        if not task_page.header.stop.hasFocus():
            user.press(Qt.Key.Key_Tab)
    user.press(Qt.Key.Key_Space)
    user.open_task(2, "cancelled")
    assert QApplication.focusWidget() is task_page  # not Continue, which a held key would press


def test_leaving_a_page_hands_the_focus_to_no_button(user):
    user.press(Qt.Key.Key_N, CONTROL)
    user.until(user.window.tasks.new_task_form.prompt.entry.hasFocus)
    user.press(Qt.Key.Key_2, CONTROL)
    assert user.window.sessions.isVisible()
    assert QApplication.focusWidget() is user.window


@pytest.mark.agents
def test_a_real_agent_is_watched_stopped_and_continued(box, newcomer, monkeypatch):
    user = newcomer
    (box.bin / "claude").unlink()
    with scripted_model() as model:
        agent_profile(box, "cc", model)
        monkeypatch.setenv("PATH", box.env["PATH"])
        user.open()
        user.click(user.new_task("THINK: Slowly.\nRUN: sleep 600", box.project).start)
        task_page = user.open_task(1, "running")
        progress = task_page.task_tabs.views["progress"]
        user.until(lambda: lines(progress.recent) == ["Bash · sleep 600"])
        assert progress.thought.text() == "Slowly."
        user.click(task_page.header.stop)
        user.open_task(1, "cancelled")
        assert not box.sandboxed()

        user.act(task_page, "add")
        task_page.follow_up.prompt.entry.setPlainText("RUN: touch made")
        user.press(Qt.Key.Key_Enter, CONTROL)
        user.open_task(1, "done")
    assert user.turn(task_page, 2).report.toPlainText() == "done: 1 commands"
    assert (box.project / "made").exists()


def test_a_warning_is_shown_while_it_can_still_be_acted_on(box, user):
    box.start(profile="work", prompt="work", snapshot=False)
    notice = user.open_task(box.start("sleep 600"), "running").task_tabs.views["progress"].notice
    assert notice.isVisible()
    assert "Worker #1 is also working in" in notice.label.text()


def test_a_command_whose_result_was_seen_elsewhere_moves_to_closed(box, user):
    box.cli("run", "-d", "--", "true")
    user.until(lambda: user.listed() == [1])
    box.cli("wait", 1)
    user.until(user.window.tasks.list.empty.isVisible)
    user.click(user.window.tasks.filter.buttons["closed"])
    assert user.offered(user.open_task(1, "done")) == ["Reopen"]


def test_stop_waits_for_the_answer_and_more_clicks_send_nothing(box, user):
    task_page = user.working()
    user.freeze_relay()
    for _ in range(5):
        user.click(task_page.header.stop)
    assert task_page.header.state.text() == "running"
    assert task_page.action_bar.figures.text() == "Waiting for an answer…"
    user.signal_relay(signal.SIGCONT)
    user.open_task(1, "cancelled")
    assert not box.sandboxed()
    user.until(
        lambda: "#1 was stopped; no process is left (asked by gui)" in user.history(task_page)
    )
    assert [entry for entry in kinds(box, 1) if "stop" in entry[0]] == [("stopped", "gui")]


def test_a_stop_that_comes_too_late_says_so(box, user):
    task_page = user.working()
    open_gate(box)
    box.call("worker.wait", id=1)  # the window has not run since, so it has not heard
    user.click(task_page.header.stop)
    user.until(lambda: "Could not stop #1" in user.history(task_page))
    assert task_page.header.state.text() == "done"


@pytest.mark.parametrize(("button", "outcome"), [("done", "done"), ("drop", "dropped")])
def test_closing_a_running_task_asks_in_place(box, user, button, outcome):
    task_page = user.working()
    user.act(task_page, button)
    assert task_page.question.outcome == outcome
    assert task_page.question.isVisible()
    assert task_page.question.label.text().startswith("Claude Code #1 is still running.")
    assert user.offered(task_page) == []
    user.press(Qt.Key.Key_Return)  # the focus is on the harmless answer
    assert task_page.question.outcome is None
    assert box.call("task.status", id=1)["state"] == "open"

    user.act(task_page, button)
    user.click(task_page.question.answers["stop"])
    user.until(
        lambda: (
            "reopen" in task_page.action_bar.offered.labels and task_page.outcome_bar.isVisible()
        )
    )
    user.until(lambda: "work that you have not applied" in task_page.warning_bar.label.text())
    assert user.offered(task_page) == ["Apply all"]
    task = box.call("task.status", id=1)
    assert (task["state"], task["worker"]["state"]) == (outcome, "cancelled")


def test_the_question_goes_when_the_worker_ends(box, user):
    task_page = user.working()
    task_page.question.ask("done")
    open_gate(box)
    user.open_task(1, "done")
    assert task_page.question.outcome is None
    assert not task_page.question.isVisible()


def test_a_worker_left_running_keeps_its_slot_and_its_stop(box, user):
    task_page = user.working()
    user.act(task_page, "drop")
    user.click(task_page.question.answers["leave"])
    user.until(lambda: user.offered(task_page) == ["Stop Claude Code"])
    user.close()

    page = user.open().tasks
    task_page = user.open_task(1, "running")
    assert "Closed: dropped" in task_page.header.about.text()
    assert page.slots.label.text() == "1 of 2 slots in use"
    user.click(task_page.header.stop)
    user.open_task(1, "cancelled")
    assert box.call("worker.status", id=1)["state"] == "cancelled"


def test_at_the_limit_the_form_names_who_runs_and_keeps_the_text(box, user):
    user.working()
    command = user.open_task(box.start("sleep 600"), "running")
    assert user.offered(command) == ["Stop command"]
    form = user.new_task("a long thought", box.project)
    user.click(form.start)
    user.until(form.message_bar.isVisible)
    assert "Claude Code #1: work on it" in form.message_bar.label.text()
    assert "command #2" in form.message_bar.label.text()
    assert form.prompt.entry.toPlainText() == "a long thought"

    strip = user.window.sidebar.running
    user.click(strip.lines[1].stop)
    user.until(strip.lines[1].stop.isHidden)
    for _ in range(3):
        user.click(form.start)
    user.open_task(3, "done")
    assert len(box.call("worker.list")["workers"]) == 3


def test_after_an_upgrade_the_form_says_to_open_the_window_again(box, newcomer):
    serve_with(
        box,
        """from agent_box_supervisor.common import own_build
own_build.files_replaced = lambda: True""",
    )
    gui.create_profile(box)
    newcomer.open()
    form = newcomer.new_task("a long thought", box.project)
    newcomer.click(form.start)
    newcomer.until(form.message_bar.isVisible)
    assert "close this window and open it again" in form.message_bar.label.text()
    assert box.call("worker.list")["workers"] == []


@pytest.mark.parametrize(
    ("prompt", "folder", "problem"),
    [
        (" \n", "~/project", "Write what"),
        ("hello", "", "Choose a folder"),
        ("hello", "~/missing", "missing"),
    ],
)
def test_bad_input_is_explained_and_kept(box, user, prompt, folder, problem):
    form = user.new_task(prompt, folder)
    user.click(form.start)
    user.until(form.message_bar.isVisible)
    assert problem in form.message_bar.label.text()
    assert form.prompt.entry.toPlainText() == prompt
    assert box.call("worker.list")["workers"] == []

    form.prompt.entry.setFocus()
    user.press(Qt.Key.Key_Escape)
    user.click(user.window.tasks.new)
    assert form.prompt.entry.toPlainText() == prompt
    assert not form.message_bar.isVisible()


def test_an_agent_missing_from_the_desktops_path_is_found_on_the_profiles(box, user, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/sbin")
    form = user.new_task("hello", "")
    form.settings.place.choose("scratch")
    user.click(form.start)
    task_id = user.until(lambda: user.window.tasks.task_page).task_entry.task["id"]
    user.open_task(task_id, "done")
    user.until(lambda: list(user.window.task_model.tasks) == [task_id])  # The refused one is gone.


def test_a_task_that_was_refused_after_it_was_announced_leaves_the_window(box, user):
    task_model, worker_id = user.window.task_model, box.start("sleep 999")
    real = user.open_task(worker_id, "running").task_entry.task
    task_model.put({**real, "id": 99, "worker": {**real["worker"], "id": 99, "task": 99}})
    user.window.tasks.open_task(99)
    box.call("worker.cancel", id=worker_id)
    user.until(lambda: not task_model.running())
    assert list(task_model.tasks) == [worker_id]
    assert user.window.tasks.list.isVisible()


def test_add_requirement_and_continue_start_follow_ups(box, user):
    task_page = user.open_task(box.finish(profile="work", prompt="hello")["id"], "done")
    user.act(task_page, "add")
    task_page.follow_up.prompt.entry.setPlainText("and in French")
    user.click(task_page.follow_up.send_button)
    user.until(
        lambda: "#2" in task_page.header.about.text() and task_page.header.state.text() == "done"
    )
    assert user.turn(task_page, 2).report.toPlainText() == "You said: and in French"
    assert user.turn(task_page, 1).report.toPlainText() == "You said: hello"
    user.act(task_page, "continue")
    user.act(task_page, "continue")
    user.until(
        lambda: "#3" in task_page.header.about.text() and task_page.header.state.text() == "done"
    )
    assert box.call("task.status", id=1)["workers"] == [1, 2, 3]


def test_a_report_abridged_in_the_listing_is_shown_whole(box, user):
    report = "\n".join(f"line {n} of the report" for n in range(9000))
    gui.install_agent(box, {"long": [["report", report]]})
    box.finish(profile="work", prompt="long")
    assert box.call("task.list")["tasks"][0]["worker"]["abridged"]
    pane = user.turn(user.open_task(1, "done"), 1).report
    user.until(lambda: pane.toPlainText() == report)


def test_a_silent_worker_turns_quiet_and_keeps_its_last_action(box, newcomer):
    box.configure(quiet_after_ms=1000)
    gui.create_profile(box)
    newcomer.open()
    task_page = newcomer.open_task(box.start(profile="work", prompt="work"))
    newcomer.until(lambda: "Step 2" in task_page.action_bar.figures.text())
    newcomer.open_task(1, "quiet for")
    assert lines(task_page.task_tabs.views["progress"].recent)[-1] == "Bash · pytest -q"
    assert newcomer.offered(task_page) == ["Stop Claude Code"]


def test_the_list_holds_every_task_and_is_searched_and_filtered(box, newcomer, monkeypatch):
    monkeypatch.setattr("agent_box.gui.model.tasks.PAGE_SIZE", 2)
    gui.create_profile(box)
    (other := box.user_home / "other").mkdir()
    box.start("sleep 600")
    for number in range(2, 24):
        box.finish(profile="work", prompt=f"Hello {number}", cwd=str(other))
    box.finish(profile="work", prompt="broken", check="false")
    user, window = newcomer, newcomer.open()
    user.until(lambda: user.listed() == [1, *range(24, 1, -1)])
    assert window.sidebar.buttons["tasks"].count == 24
    assert list(window.sidebar.running.lines) == [1]

    user.press(Qt.Key.Key_F, CONTROL)
    # A search covers the project's path too, whose random part may hold a bare number.
    user.qtbot.keyClicks(QApplication.focusWidget(), "hello #13")
    assert user.listed() == [13]
    window.tasks.list.search.clear()
    window.tasks.list.project.choose(str(box.project))
    assert user.listed() == [1, 24]
    user.click(window.tasks.list.needs_me)
    assert user.listed() == [24]


def test_a_commands_output_and_the_checks_verdict_are_in_the_conversation(box, user):
    box.start("echo from the command", check="echo 3 failed; false")
    task_page = user.open_task(1, "failed")
    turn = user.turn(task_page, 1)
    user.until(lambda: turn.output.toPlainText().strip() == "from the command")
    assert task_page.header.verdict.text() == "check failed"
    assert turn.verdict.label.text().endswith("\n3 failed")


def test_the_window_speaks_chinese(box, newcomer, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    gui.create_profile(box)
    newcomer.open()
    task_page = newcomer.open_task(box.start(profile="work", prompt="work"), "运行中")
    assert newcomer.offered(task_page) == ["停止 Claude Code"]
