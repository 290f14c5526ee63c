"""A task's page puts one step first, and leads from a verdict to a commit."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton

from agent_box.gui.model.comments import LineComment
from agent_box.gui.widgets import markdown
from tests.support import gui
from tests.support.forge import serving_forge
from tests.support.scenes import git

PLAYS = {
    "one": [["write", "a.txt", "one\n"], ["report", "Wrote a zebra."]],
    "two": [["write", "b.txt", "two\n"], ["report", "Done."]],
    "cheat": [["write", "a.txt", "x\n"], ["write", "tests/test.sh", "true\n"], ["report", "Done."]],
}


@pytest.fixture(autouse=True)
def project(box, environment):
    gui.commit_project(box, box.project, {"a.txt": "old\n", "tests/test.sh": "grep one a.txt\n"})
    gui.install_agent(box, PLAYS)


def finish(user, prompt, **options):
    worker = user.box.finish(profile="work", prompt=prompt, **options)
    return user.open_task(worker["id"], worker["state"])


def until_next(user, label):
    """Wait until the window's only primary button has this label."""

    def primaries():
        buttons = user.window.findChildren(QPushButton)
        return [it.text() for it in buttons if it.isVisible() and it.property("kind") == "primary"]

    user.until(lambda: primaries() == [label])


def until_ended(user, task_page, count):
    entry = task_page.task_entry
    user.until(lambda: len(entry.task["workers"]) == count and not entry.running)
    user.until(lambda: not entry.awaits_result)


def test_a_failed_check_is_said_at_the_top_checked_again_and_sent_back(box, user):
    task_page = finish(user, "one", check="echo 3 went wrong; false")
    until_next(user, "Send the failure back")
    assert user.offered(task_page) == ["Check again", "Add requirement", "Send the failure back"]
    user.until(lambda: "Nothing was applied" in task_page.outcome_bar.label.text())
    assert task_page.outcome_bar.label.text().startswith("The check failed: echo 3")
    assert task_page.outcome_bar.y() < task_page.task_tabs.y()
    user.act(task_page, "check")
    until_ended(user, task_page, 2)
    user.act(task_page, "send_failure")
    until_ended(user, task_page, 3)
    assert "\n3 went wrong" in box.call("worker.status", id=3)["report"]


def test_the_verdict_of_the_run_before_is_never_shown_for_the_one_that_ended(box, user):
    task_page = finish(user, "one", check="test ! -e b.txt")
    until_next(user, "Done")
    shown = set()

    def note(_):
        if len(task_page.task_entry.task["workers"]) == 2:
            shown.add(task_page.header.verdict.text())

    user.window.task_model.changed.connect(note)
    box.call("task.continue", id=1, text="two", client_env=box.env)
    until_next(user, "Send the failure back")
    assert "check passed" not in shown


def test_an_altered_verdict_opens_on_the_changed_tests(box, user):
    task_page = finish(user, "cheat", check="sh tests/test.sh")
    view = user.until(lambda: task_page.changes_in_sight)
    assert user.until(lambda: view.files.current)["path"] == "tests/test.sh"
    assert "tests/test.sh" in task_page.outcome_bar.label.text()
    until_next(user, "Apply all")
    assert "With those files as they were" in user.turn(task_page, 1).verdict.label.text()
    assert task_page.task_tabs.chosen == "conversation"


def test_a_task_without_a_check_is_given_one(box, user):
    task_page = finish(user, "one", worktree=True)
    user.act(task_page, "check")
    form = user.dialog()
    form.command.setText("grep one a.txt")
    user.click(form.submit)
    user.until(lambda: task_page.header.verdict.text() == "check passed")


def test_a_landing_that_is_refused_keeps_its_message_and_then_ends_with_the_commit(box, user):
    remote = box.root / "remote.git"
    git(box, "init", "--bare", str(remote))
    git(box, "remote", "add", "origin", str(remote))
    git(box, "branch", "release")
    hook = box.project / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho not today; exit 1\n")
    hook.chmod(0o755)
    task_page = finish(user, "one", worktree=True)
    until_next(user, "Land…")
    user.act(task_page, "land")
    form = user.dialog()
    form.message.setPlainText("Write $(one)\n\nAnd say why.")
    user.click(form.submit)
    user.until(lambda: "not today" in task_page.outcome_bar.label.text())

    hook.unlink()
    user.act(task_page, "land")
    form = user.dialog()
    form.branch.choose("release")
    form.reach.choose("push")
    user.press(Qt.Key.Key_Return, Qt.KeyboardModifier.ControlModifier)
    user.until(lambda: "Pushed release." in task_page.outcome_bar.label.text())
    pushed = git(box, f"--git-dir={remote}", "log", "-1", "--format=%H%n%B", "release")
    commit, message = pushed.stdout.decode().strip().split("\n", 1)
    assert message == "Write $(one)\n\nAnd say why."
    assert f"on release, as {commit[:12]}" in task_page.outcome_bar.label.text()


@pytest.mark.toolchains
def test_a_pull_request_ends_with_its_link(box, user, monkeypatch):
    opened, remote = [], box.user_home / "remote.git"
    monkeypatch.setattr(markdown.QDesktopServices, "openUrl", opened.append)
    git(box, "clone", "--bare", ".", str(remote))
    task_page = finish(user, "one", worktree=True)
    with serving_forge(box, "gh") as forge:
        for name, value in box.env.items():  # The login is in the window's environment alone.
            monkeypatch.setenv(name, value)
        url = f"https://{forge.at}/me/project.git"
        git(box, "remote", "add", "origin", url)
        git(box, "config", f"url.{remote}.insteadOf", url)
        user.act(task_page, "land")
        form = user.dialog()
        form.reach.choose("pr")
        user.click(form.submit)
        until_next(user, "Open the pull request")
        assert len(forge.opened) == 1
    link = box.call("task.status", id=1)["landed"]["url"]
    user.until(lambda: f"Pull request: {link}" in task_page.outcome_bar.label.text())
    user.act(task_page, "pull_request")
    user.click(user.dialog().submit)
    assert [it.toString() for it in opened] == [link]


def test_comments_take_no_text_along_that_is_out_of_sight(box, user):
    task_page = finish(user, "one")
    task_page.follow_up.prompt.entry.setPlainText("put aside")
    task_page.follow_up.comments.add(LineComment("a.txt", "new", 1, 1, "one", "Why?"))
    user.act(task_page, "send_comments")
    assert task_page.follow_up.isVisible()
    assert not task_page.follow_up.starter.busy


def test_the_menu_is_used_by_keyboard(box, user):
    menu = finish(user, "one").action_bar.menu
    user.press(Qt.Key.Key_M, Qt.KeyboardModifier.ControlModifier)
    user.qtbot.keyClick(user.until(QApplication.activePopupWidget), Qt.Key.Key_Up)
    assert menu.activeAction().text() == "Drop"
    user.qtbot.keyClick(menu, Qt.Key.Key_Return)
    user.until(lambda: box.call("task.status", id=1)["state"] == "dropped")


def test_changes_that_were_discarded_with_git_can_be_applied_again(box, user):
    task_page = finish(user, "one")
    until_next(user, "Done")
    user.click(user.window.tasks.back)
    git(box, "checkout", "a.txt")
    user.window.tasks.catch_up()  # The window does this when the user comes back to it.
    user.until(lambda: user.window.tasks.list.rows.index(0, 6).data() == "no")
    task_page = user.open_task(1)
    user.act(task_page, "apply")
    user.until(lambda: (box.project / "a.txt").read_text() == "one\n")


def test_a_search_covers_whole_tasks_and_names_the_closed_ones(box, user):
    box.finish(profile="work", prompt="one " + "and so on " * 30 + "giraffe")
    box.cli("continue", 1, "two llamas")
    box.finish(profile="work", prompt="hello")
    found = user.window.tasks.list
    user.until(lambda: user.listed() == [3, 1])
    for text in ("giraffe", "zebra", "llamas", "b.txt", "#2"):
        found.search.setText(text)
        user.until(lambda: user.listed() == [1])

    box.call("task.close", id=1)
    user.close()
    found = user.open().tasks.list
    user.press(Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    user.qtbot.keyClicks(QApplication.focusWidget(), "zebra")
    user.until(found.others.isVisible)
    assert (user.listed(), found.others.text()) == ([], "Closed tasks that match: 1")
    user.click(found.others)
    user.until(lambda: user.listed() == [1])


def test_a_task_is_rewound_from_its_conversation_and_that_is_taken_back(box, user):
    task_page = finish(user, "one")
    box.cli("continue", 1, "two")
    until_ended(user, task_page, 2)
    assert user.turn(task_page, 2).rewind.isHidden()
    turn = user.turn(task_page, 1)
    for label, is_there in (("Rewind to here", False), ("Take the rewind back", True)):
        user.until(lambda label=label: turn.rewind.text() == label)
        user.click(turn.rewind)
        form = user.dialog()
        user.until(lambda form=form: form.files.toPlainText().count("b.txt") == 2)
        assert (box.project / "b.txt").exists() != is_there
        user.click(form.submit)
        user.until(lambda: not QApplication.activeModalWidget())
        assert (box.project / "b.txt").exists() == is_there
