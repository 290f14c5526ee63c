"""A task on a private copy in the window: watching it, holds, commits, and where it works."""

import pytest
from PySide6.QtCore import Qt

from agent_box.gui.pages.profile_form import ProfileForm
from tests.support import gui
from tests.support.scenes import close_gate, gate, git, open_gate

COMMIT = "git -c user.name=A -c user.email=a@example.com commit -qam Work"


@pytest.fixture(autouse=True)
def project(box, environment):
    gui.commit_project(box, box.project, {"a.txt": "old\n"})


def command(box, script, **options):
    """Run a script on a private copy, and leave its task open."""
    number = box.start(script, snapshot=True, **options)
    box.call("worker.wait", id=number, take=False)
    return number


def enabled(view):
    return [name for name, button in view.bar.buttons.items() if button.isEnabled()]


def paths(view):
    return [file["path"] for file in view.files.rows.items]


def head(box):
    return git(box, "rev-parse", "HEAD").stdout.decode()[:12]


def test_a_hold_is_announced_and_listed_until_apply_ends_it(box, newcomer):
    notices = box.root / "notices"
    box.script("notify-send", f'printf "%s\\n" "$@" >{notices}.new; mv {notices}.new {notices}')
    gui.install_agent(box, {"set up": [["write", "<b>/.envrc", "true\n"], ["report", "Done."]]})
    gui.create_profile(box)
    user, page = newcomer, newcomer.open().tasks
    box.finish(profile="work", prompt="set up")
    user.until(notices.exists)
    assert "obey unasked: ‹b›/.envrc" in notices.read_text()
    assert "agent-box apply" not in notices.read_text()
    user.click(page.list.needs_me)
    user.until(lambda: user.listed() == [1])
    user.until(lambda: page.list.rows.index(0, 6).data() == "held")

    task_page = user.open_task(1, "done")
    assert "private copy" in task_page.header.about.text()
    assert task_page.outcome_bar.label.text().endswith("press Apply to take them.")
    assert not (box.project / "<b>").exists()
    user.click(task_page.action_bar.next)
    user.until(task_page.outcome_bar.isHidden)
    assert (box.project / "<b>/.envrc").read_text() == "true\n"
    view = user.changes(task_page)
    user.until(lambda: enabled(view) == ["undo", "branch"])
    user.until(lambda: view.bar.message_bar.label.text() == "Applied. Files changed: 1.")
    user.click(page.back)
    assert user.listed() == []


def test_closing_a_held_task_says_what_it_holds_and_keeps_apply(box, user):
    task_page = user.open_task(command(box, "echo new >a.txt; false"), "failed")
    user.act(task_page, "done")
    user.click(task_page.question.answers["close"])
    user.until(user.window.tasks.list.isVisible)
    task_page = user.open_task(1)
    assert task_page.warning_bar.label.text() == "This task holds work that you have not applied."
    assert task_page.task_entry.needs_me
    user.click(task_page.outcome_bar.see_changes)
    view = user.changes(task_page)
    assert enabled(view) == ["branch", "apply"]
    user.click(view.bar.buttons["apply"])
    user.until(lambda: not task_page.task_entry.needs_me)
    assert (box.project / "a.txt").read_text() == "new\n"
    assert not task_page.warning_bar.isVisible()


def test_a_hold_for_a_conflict_asks_for_a_follow_up_in_chinese(box, newcomer, monkeypatch):
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    gui.create_profile(box)
    user = newcomer
    user.open()
    task_page = user.working()
    (box.project / "notes.txt").write_text("mine\n")
    open_gate(box)
    user.until(task_page.outcome_bar.isVisible)
    assert "notes.txt 有冲突" in task_page.outcome_bar.label.text()
    assert task_page.outcome_bar.see_changes.isVisible()
    assert task_page.action_bar.next.text() == "解决冲突"

    close_gate(box)
    box.call("task.continue", id=1, text="work", client_env=box.env)
    user.until(task_page.outcome_bar.isHidden)


def test_the_changes_follow_the_work_and_keep_the_readers_place(box, user, monkeypatch):
    monkeypatch.setattr("agent_box.gui.task.changes.REFRESH_MS", 50)
    monkeypatch.setattr("agent_box.gui.task.changes.REST_FACTOR", 1)
    steps = ["seq 200 >b.txt", gate("one"), "echo new >a.txt", gate("two"), "seq 2 201 >b.txt"]
    task_page = user.open_task(box.start("; ".join([*steps, gate()]), snapshot=True), "running")
    view = user.changes(task_page)
    user.until(lambda: view.pane.patch and "+200" in view.pane.patch.text)
    assert enabled(view) == []
    user.press(Qt.Key.Key_Space)
    view.pane.verticalScrollBar().setValue(70)

    open_gate(box, "one")
    user.until(lambda: view.bar.summary.text() == "2 files, +201 -1 · the work goes on")
    open_gate(box, "two")
    user.until(lambda: view.pane.patch and "+201" in view.pane.patch.text)
    assert paths(view) == ["a.txt", "b.txt"]
    assert (view.browser.ticked, view.pane.verticalScrollBar().value()) == ({"b.txt"}, 70)
    assert not (box.project / "b.txt").exists()

    open_gate(box)
    user.until(lambda: enabled(view) == ["undo", "branch"])
    assert view.isVisible()


def test_the_last_run_is_undone_alone(box, user):
    plays = {name: [["write", f"{name}.txt", name], ["report", "Done."]] for name in ("one", "two")}
    gui.install_agent(box, plays)
    box.finish(profile="work", prompt="one")
    box.cli("continue", 1, "two")
    user.until(lambda: user.open_task(1).task_entry.task["workers"] == [1, 2])
    view = user.changes(user.open_task(1, "done"))
    user.click(view.scope.buttons["last"])
    assert view.bar.buttons["undo"].text() == "Undo the last run"
    user.click(view.bar.buttons["undo"])
    form = user.dialog()
    assert form.windowTitle().startswith("Take the last run's changes out")
    assert user.until(form.files.toPlainText).split() == ["remove", "two.txt"]
    user.click(form.submit)
    user.until(lambda: view.bar.message_bar.label.text().startswith("Undone"))
    user.until(lambda: enabled(view) == ["apply"])
    assert sorted(it.name for it in box.project.glob("*.txt")) == ["a.txt", "one.txt"]
    user.click(view.scope.buttons["all"])
    user.until(lambda: enabled(view) == ["undo", "branch", "apply"])


def test_commits_alone_are_undone_and_applied_and_each_branch_is_named(box, user):
    first = head(box)
    (box.project / "a.txt").write_text("mine\n")
    view = user.tab(user.open_task(command(box, f"{COMMIT}; git branch side"), "done"), "changes")
    second = head(box)
    user.until(lambda: enabled(view) == ["undo", "branch"])
    user.click(view.bar.buttons["undo"])
    form = user.dialog()
    assert f": from {second} to {first}" in form.branches.text()
    assert f"side: removed, from {second}" in form.branches.text()
    user.click(form.submit)
    user.until(lambda: view.bar.message_bar.label.text().startswith("Undone"))
    user.until(lambda: enabled(view) == ["branch", "apply"])
    assert head(box) == first

    user.click(view.bar.buttons["apply"])
    user.until(lambda: f": from {first} to {second}" in view.bar.message_bar.label.text())
    assert f"side: new, at {second}" in view.bar.message_bar.label.text()
    assert (box.project / "a.txt").read_text() == "mine\n"


def test_an_undo_that_would_do_nothing_says_so(box, user):
    view = user.changes(user.open_task(command(box, "echo new >a.txt"), "done"))
    git(box, "checkout", "a.txt")
    user.click(view.bar.buttons["undo"])
    user.until(lambda: view.bar.message_bar.label.text().startswith("None of these changes"))


def test_a_folder_that_is_no_repository_is_offered_no_branch(box, user):
    (plain := box.user_home / "plain").mkdir()
    view = user.changes(user.open_task(command(box, "echo b >b.txt", cwd=str(plain)), "done"))
    assert enabled(view) == ["undo"]


def test_a_task_in_a_terminal_has_the_windows_git_settings_and_nothing_to_press(
    box, user, terminal, monkeypatch
):
    gui.install_agent(box, {"edit": [["write", "b.txt", "b\n"], ["report", "Done."]]})
    task_page = user.open_task(box.finish(profile="work", prompt="edit")["id"], "done")
    view = user.changes(task_page)
    client, calls = user.window.connection.client, []

    def call(method, call=client.call, **params):
        calls.append((method, params))
        return call(method, **params)

    monkeypatch.setattr(client, "call", call)
    user.act(task_page, "open")
    user.until(lambda: "arguments" in paths(view))
    assert enabled(view) == []
    assert dict(calls)["task.open"]["client_env"]["HOME"] == box.env["HOME"]
    open_gate(box)
    user.until(lambda: enabled(view))


def start(user, folder):
    form = user.window.tasks.new_task_form
    form.prompt.entry.setPlainText("hello")
    form.settings.folder.entry.setText(str(folder))
    user.click(form.start)
    task = user.until(lambda: user.window.tasks.task_page).task_entry.task
    user.open_task(task["id"], "done")
    user.click(user.window.tasks.new)
    return task


def test_working_in_place_is_warned_of_and_chosen_for_one_task(box, user):
    user.click(user.window.tasks.new)
    form = user.window.tasks.new_task_form
    assert not form.settings.place.warning.isVisible()
    form.settings.place.choose("in_place")
    assert form.settings.place.warning.isVisible()
    assert start(user, box.project)["workspace"] == "in_place"
    form.settings.more.controls["secrets"].choose("True")
    task = start(user, box.project)
    assert (task["workspace"], task["options"]["secrets"]) == ("copy", True)


def test_a_profiles_place_is_suggested_and_can_be_overruled(box, user):
    profile_model, form = user.window.profile_model, user.window.tasks.new_task_form
    editor = ProfileForm(user.window, profile_model, profile_model.profiles["work"])
    editor.open()
    editor.place.choose("clone")
    user.click(editor.submit)
    user.until(lambda: profile_model.profiles["work"]["options"] == {"worktree": True})
    user.click(user.window.tasks.new)
    assert start(user, box.project)["workspace"] == "clone"
    for place in ("copy", "scratch"):
        form.settings.place.choose(place)
        assert start(user, box.project)["workspace"] == place
