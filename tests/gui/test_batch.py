"""A batch from the form for a new task."""

import pytest

from tests.support import gui
from tests.support.scenes import open_gate


@pytest.fixture(autouse=True)
def project(box, environment):
    gui.commit_project(box, box.project, {"a.txt": "old\n"})


def start(user, text, folder):
    form = user.new_task(text, folder)
    user.click(form.mode.buttons["batch"])
    user.click(form.start)
    return form


def test_a_batch_fills_the_free_slots_and_ends_with_its_results(box, user):
    form = start(user, "work 1\n---\nwork 2\n---\n\n---\nhello", box.user_home / "missing")
    user.until(lambda: "missing" in form.message_bar.label.text())
    form.settings.folder.enter(str(box.project))
    user.click(form.start)
    bar = user.window.tasks.batch_bar
    user.until(lambda: bar.label.text().startswith("0 of 3 jobs have ended, 2 run and 1 wait"))
    assert (form.prompt.text(), form.mode.value, form.settings.place.value()) == ("", "one", "copy")
    open_gate(box)
    user.click(bar.buttons["compare"])
    user.until(lambda: len(user.window.tasks.comparison.table.rows.items) == 3)
    tasks = box.call("task.list")["tasks"]
    assert [(it["title"], it["workspace"]) for it in tasks] == [
        (title, "clone") for title in ("hello", "work 2", "work 1")
    ]


def test_the_jobs_that_a_stopped_batch_left_survive_a_restart(box, user):
    start(user, "work 1\n---\nwork 2\n---\nthird\n---\nfourth", box.project)
    bar = user.window.tasks.batch_bar
    user.until(lambda: "2 run" in bar.label.text())
    user.click(bar.buttons["stop"])
    user.until(bar.buttons["edit"].isVisible)
    assert [it["state"] for it in box.call("worker.list")["workers"]] == ["cancelled"] * 2
    user.close()

    page = user.open().tasks
    user.click(page.batch_bar.buttons["edit"])
    assert page.new_task_form.prompt.text() == "third\n---\nfourth"
    assert page.new_task_form.mode.value == "batch"
