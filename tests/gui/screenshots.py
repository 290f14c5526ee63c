"""Pictures of the real window, over a real relay and supervisor. Run by scripts/screenshots."""

import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QMimeData, QSettings, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QApplication

from agent_box.gui.pages.profile_form import ProfileForm
from agent_box.gui.widgets import theme
from agent_box.gui.window import Window
from tests.gui import scenes
from tests.gui.review_pictures import tour_of_a_review
from tests.support import gui
from tests.support.box import Box

LOOKS = ("en", "zh", "en-dark", "zh-dark")


def spin(ms):
    loop = QEventLoop()
    QTimer.singleShot(ms, loop.quit)
    loop.exec()


def until(probe):
    deadline = time.monotonic() + 60
    while not probe():
        assert time.monotonic() < deadline, "the window never got there"
        spin(20)


def tour(box, window, words, shoot):
    """Leads the window through its states, calling `shoot` with the name of each."""
    page, welcome = window.tasks, window.welcome
    until(lambda: welcome.isVisible() and window.connection.state == "up")
    shoot("first-run")
    welcome.create_button.click()
    until(welcome.key.isVisible)
    shoot("first-run-key")
    welcome.skip.click()
    shoot("empty")

    box.call("profile.update", name="work", description=words["about"])
    gui.create_profile(box, "deepseek", agent_type="dsh")
    reports, payments = (box.user_home / "src" / name for name in ("reports", "payments"))
    payments.mkdir(parents=True)
    gui.commit_project(box, reports, {"reports/export.py": scenes.BEFORE})
    job = {"prompt": words["csv"], "cwd": str(reports), "worktree": True}
    ended = box.finish(profile="work", check="python3 -m compileall -q .", **job)["id"]
    gui.create_profile(box, "second")
    second_profile = box.finish(profile="second", check="echo 1 failed, 213 passed; false", **job)[
        "id"
    ]
    running = box.start(profile="work", prompt=words["fix"], cwd=str(payments))
    tasks = window.task_model.tasks
    until(lambda: running in tasks and tasks[running].task["worker"]["progress"]["step"] == 7)
    shoot("list")
    page.open_task(running)
    shoot("running")
    page.task_page.question.ask("done")
    shoot("asking")
    page.task_page.question.withdraw()

    # A relay that cannot come back keeps the connection down for as long as the picture takes.
    window.connection.via = "sleep 600"
    window.connection.process.kill()
    until(lambda: window.connection.state == "lost")
    shoot("quiet")
    window.connection.via = None
    window.connection.retry()
    until(lambda: window.connection.state == "up")

    window.go("sessions")
    until(lambda: window.sessions.rows.items)
    shoot("sessions")
    window.go("profiles")
    until(lambda: len(window.profiles.panels) == 3)
    shoot("profiles")
    form = ProfileForm(window, window.profile_model)
    form.open()
    shoot("profile-form", form)
    form.reject()

    box.start("sleep 600", cwd=str(payments))
    window.show_new_task_form("work")
    page.new_task_form.prompt.entry.setPlainText(words["next"])
    page.new_task_form.settings.folder.entry.setText("~/src/payments")
    page.new_task_form.settings.folder.entry.setModified(True)
    shoot("new-task")
    page.new_task_form.more_button.click()
    page.new_task_form.settings.more.controls["max_cost"].setText("2.50")
    shoot("new-task-options")
    page.new_task_form.more_button.click()
    page.new_task_form.start.click()
    until(page.new_task_form.message_bar.isVisible)
    shoot("limit")
    page.new_task_form.closed.emit()

    window.task_model.stop(running)
    until(lambda: not tasks[running].running)
    box.call("task.close", id=running + 1, if_running="stop")
    page.open_task(ended)
    shoot("conversation")
    held = box.finish(profile="work", prompt=words["env"], cwd=str(reports))["id"]
    until(lambda: held in tasks and tasks[held].task["held"])
    page.show_list()
    shoot("list-held")
    page.open_task(held)
    shoot("held")
    page.task_page.outcome_bar.see_changes.click()
    changes = page.task_page.task_tabs.views["changes"]
    until(lambda: changes.pane.patch)
    shoot("held-diff")
    changes.bar.buttons["apply"].click()
    until(lambda: changes.bar.message_bar.property("tone") == "good")
    until(changes.bar.buttons["undo"].isEnabled)
    changes.bar.buttons["undo"].click()
    until(QApplication.activeModalWidget)
    shoot("undo", QApplication.activeModalWidget())
    QApplication.activeModalWidget().reject()
    next_steps(window, shoot, failed=second_profile, passed=ended)
    tour_of_a_review(box, window, words, shoot, until)
    gui.install_agent(box, scenes.plays(words))
    window.show_new_task_form("work")
    page.new_task_form.add_jobs([words["fix"], words["fix"], words["env"]])
    page.new_task_form.settings.folder.enter("~/src/reports")
    page.new_task_form.settings.more.set_typed({})
    shoot("new-batch")
    page.new_task_form.start.click()
    until(lambda: sum(bool(job.worker) for job in page.new_task_form.batch.jobs) == 3)
    shoot("batch")
    page.batch_bar.buttons["stop"].click()
    until(page.batch_bar.buttons["edit"].isVisible)
    window.go("disk")
    window.disk.age.choose("0")
    until(window.disk.free.isEnabled)
    shoot("disk")
    for name in ("usage", "settings"):
        window.go(name)
        shoot(name)

    window.resize(window.minimumSize())
    window.show_new_task_form()
    box.cli("shutdown")
    until(lambda: window.connection.state == "off")
    shoot("narrow-shut-down")
    window.go("sessions")
    shoot("narrow-sessions")


def next_steps(window, shoot, *, failed, passed):
    """A failed task with its menu and a follow-up, and a passed one as it lands."""
    window.tasks.open_task(failed)
    task_page = window.tasks.task_page
    until(
        lambda: (
            (turn := task_page.task_tabs.views["conversation"].turns.get(failed)) and turn.report
        )
    )
    shoot("failed")
    task_page.action_bar.more.click()
    shoot("menu", task_page.action_bar.menu)
    task_page.action_bar.menu.close()
    task_page.action_bar.press("drop")
    until(task_page.question.isVisible)
    shoot("drop")
    task_page.question.withdraw()
    task_page.action_bar.press("add")
    pasted = QMimeData()
    pasted.setImageData(window.grab().toImage())
    task_page.follow_up.prompt.entry.insertFromMimeData(pasted)
    shoot("follow-up")

    window.tasks.open_task(passed)
    task_page = window.tasks.task_page
    task_page.action_bar.press("land")
    until(QApplication.activeModalWidget)
    shoot("land", QApplication.activeModalWidget())
    QApplication.activeModalWidget().submit.click()
    until(lambda: task_page.task_entry.task["landed"] and task_page.outcome_bar.isVisible())
    spin(1000)
    shoot("landed")


def picture(app, folder, look):
    language, _, dark = look.partition("-")
    words = scenes.WORDS[language]
    with tempfile.TemporaryDirectory(prefix="box-") as root:
        box = Box(Path(root).resolve())
        os.environ.update(box.env, AGENT_BOX_LANG=language)
        gui.install_agent(box, scenes.plays(words))
        theme.apply(app, dark=bool(dark))
        window = Window(QSettings(f"{root}/gui.ini", QSettings.Format.IniFormat))
        window.resize(1280, 720)
        window.show()

        def shoot(name, widget=window):
            spin(300)
            path = folder / f"{name}-{look}.png"
            assert widget.grab().save(str(path))
            print(path)

        try:
            tour(box, window, words, shoot)
        finally:
            window.close()
            window.deleteLater()
            box.close()


def main(folder=Path(__file__).parents[2] / ".tools/screenshots", *looks):
    if unknown := [look for look in looks if look not in LOOKS]:
        sys.exit(f"There is no look named {unknown[0]}. Choose from: {', '.join(LOOKS)}")
    for name in gui.FOREIGN:
        os.environ.pop(name, None)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    os.environ.setdefault("QT_SCALE_FACTOR", "2")
    app = QApplication([])
    app.setFont(QFont("Inter", 10))  # a desktop would name its own
    Path(folder).mkdir(parents=True, exist_ok=True)
    for look in looks or LOOKS:
        picture(app, Path(folder), look)


if __name__ == "__main__":
    main(*sys.argv[1:])
