"""A preview and a shell, started from a task's page."""

import urllib.request

import pytest

from agent_box.gui.task import preview_bar
from tests.support import gui

SERVE = "python3 -m http.server 8123"


@pytest.fixture
def task_page(box, user):
    gui.commit_project(box, box.project, {"a.txt": "old\n"})
    box.call("worker.wait", id=box.start("echo new >a.txt", worktree=True), take=False)
    return user.open_task(1, "done")


def preview(user, task_page, command):
    user.act(task_page, "preview")
    form = user.dialog()
    form.command.setText(command)
    user.click(form.submit)
    return task_page.preview_bar


def test_a_preview_is_opened_outlasts_its_page_and_is_stopped(box, user, task_page, monkeypatch):
    opened = []
    monkeypatch.setattr(preview_bar.QDesktopServices, "openUrl", opened.append)
    user.click(preview(user, task_page, SERVE).open_button)
    user.click(user.window.tasks.back)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{opened[0].toString()}a.txt") as page:
        assert page.read() == b"new\n"
    user.click(user.open_task(1).preview_bar.stop)
    user.until(lambda: not box.sandboxed())


def test_a_preview_that_fails_says_why_and_one_that_runs_ends_with_the_window(box, user, task_page):
    bar = preview(user, task_page, "echo no such script; exit 3")
    user.until(lambda: bar.label.text() == "The preview ended with exit code 3.\nno such script")
    user.until(preview(user, task_page, SERVE).open_button.isVisible)
    user.close()
    user.until(lambda: not box.sandboxed())


def test_a_shell_is_opened_in_a_terminal(user, task_page, terminal):
    user.act(task_page, "shell")
    user.until(lambda: terminal.exists() and terminal.read_text().endswith("agent_box shell 1\n"))
