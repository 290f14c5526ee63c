"""The page of disk space."""

import pytest

from tests.support import gui


def test_space_is_freed_and_unapplied_work_is_spared(box, user):
    gui.commit_project(box, box.project, {"a.txt": "old\n"})
    for outcome in ("done", "dropped", None):
        number = box.start("head -c 2000000 /dev/zero >big", worktree=True)
        box.call("worker.wait", id=number, take=False)
        if outcome:
            box.call("task.close", id=number, outcome=outcome)
    user.window.go("disk")
    page = user.window.disk

    def fates():
        return {it.task["id"]: it.fate[0] for it in page.rows.items if it.task}

    assert user.until(fates)[1] == "kept: ended under 30 days ago"
    user.click(page.age.buttons["0"])
    user.until(lambda: page.free.isEnabled())
    assert fates() == {
        1: "kept: unapplied work",
        2: "can be removed, with its unapplied work",
        3: "kept: not closed",
    }
    user.click(page.free)
    form = user.dialog()
    assert form.cancel.isDefault()
    assert form.losses.label.text().startswith("#2 holds work that would be lost.")
    user.click(form.submit)
    user.until(lambda: page.message_bar.label.text().startswith("Freed"))
    user.until(lambda: set(fates()) == {1, 3})
    box.call("task.apply", id=1)
    assert (box.project / "big").stat().st_size == 2_000_000


@pytest.mark.parametrize(
    ("place", "says"),
    [({"worktree": True}, "not applied"), ({"scratch": True}, "files are nowhere else")],
)
def test_drop_asks_before_it_puts_work_at_risk(box, user, place, says):
    gui.commit_project(box, box.project, {"a.txt": "old\n"})
    gui.install_agent(box, {"write": [["write", "b.txt", "b\n"], ["report", "Done."]]})
    where = {} if "scratch" in place else {"cwd": str(box.project)}
    box.call("worker.run", profile="work", prompt="write", client_env=box.env, **place, **where)
    task_page = user.open_task(1, "done")
    user.act(task_page, "drop")
    user.until(task_page.question.isVisible)
    assert says in task_page.question.label.text()
    assert user.window.focusWidget() is task_page.question.answers["back"]
    assert box.call("task.status", id=1)["state"] == "open"
    user.click(task_page.question.answers["close"])
    user.until(user.window.tasks.list.isVisible)
    assert box.call("task.status", id=1)["state"] == "dropped"
