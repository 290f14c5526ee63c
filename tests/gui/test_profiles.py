import tomllib

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from tests.support import gui
from tests.support.box import read_each
from tests.support.scenes import open_gate

SECRET = "dummy-key-4711"


def saved(box, name):
    return tomllib.loads((box.home / "profiles" / name / "profile.toml").read_text())


def open_form(user, name, action):
    user.window.go("profiles")
    page = user.window.profiles
    if name:  # a panel is built anew once the page has heard the latest
        latest = user.box.call("profile.show", name=name)
        user.until(lambda: name in page.panels and page.panels[name].profile == latest)
    button = page.panels[name].buttons[action] if name else page.new
    user.until(button.isVisible)
    user.click(button)
    return next(form for form in page.findChildren(QDialog) if form.isVisible())


def submit(user, form):
    with user.qtbot.waitSignal(form.accepted, timeout=60_000):
        user.click(form.submit)


def test_the_first_run_leads_from_nothing_to_a_running_task(box, newcomer, terminal):
    user, window = newcomer, newcomer.open()
    welcome = window.welcome
    user.until(welcome.create_button.isVisible)
    welcome.name.setText("two words")
    user.click(welcome.create_button)
    user.until(welcome.steps[1].message_bar.isVisible)
    welcome.name.setText("工作")
    user.click(welcome.create_button)

    user.until(welcome.login.isVisible)
    user.click(welcome.login)
    arguments = box.home / "profiles/工作/login/arguments"
    user.until(lambda: arguments.exists() and arguments.read_text() == "auth login")
    open_gate(box)
    user.until(lambda: "Follow" not in welcome.steps[2].message_bar.label.text())
    welcome.key.setText(SECRET)
    user.click(welcome.proceed)
    user.until(welcome.first_task.isVisible)
    assert saved(box, "工作")["env"] == {"ANTHROPIC_API_KEY": SECRET}

    user.click(welcome.first_task)
    form = window.tasks.new_task_form
    form.prompt.entry.setPlainText("work")
    form.settings.folder.entry.insert("~/project")
    user.click(form.start)
    assert "工作" in user.open_task(2, "running").header.about.text()


def test_the_first_run_needs_no_mouse(box, newcomer):
    window = newcomer.open()
    for control in (window.welcome.name, window.welcome.key, window.welcome.first_task):
        newcomer.until(control.hasFocus)
        newcomer.press(Qt.Key.Key_Return)
    assert window.tasks.new_task_form.prompt.entry.hasFocus()
    assert window.tasks.new_task_form.settings.profile.value() == "work"


def test_a_key_reaches_the_profile_and_nowhere_else(box, user):
    form = open_form(user, None, "new")
    form.name.setText("deep")
    form.agent.choose("dsh")
    form.variables[0].value.setText(f" {SECRET} ")
    submit(user, form)
    assert saved(box, "deep")["env"] == {"DEEPSEEK_API_KEY": SECRET}
    panel = user.until(lambda: user.window.profiles.panels.get("deep"))
    assert panel.buttons["launch"].isHidden()  # dsh has no terminal interface
    assert SECRET not in str(read_each(box.processes(), lambda p: (p.cmdline(), p.environ())))
    user.close()
    assert user.settings_file.exists()
    files = [path for path in box.root.rglob("*") if path.is_file()]
    assert [path.name for path in files if SECRET.encode() in path.read_bytes()] == ["profile.toml"]


def test_editing_keeps_what_the_form_does_not_touch(box, user):
    env = {"KEPT": "1", "GONE": "2", "NEW": "3"}
    gui.create_profile(box, "rich", env=env, options={"timeout_ms": 60_000, "model": "old"})
    form = open_form(user, "rich", "edit")
    variables = {variable.name.text(): variable for variable in form.variables}
    user.click(variables["GONE"].remove)
    variables["NEW"].value.setText("4")
    form.model.setText("new")
    form.net.choose("none")
    submit(user, form)
    assert saved(box, "rich")["env"] == {"KEPT": "1", "NEW": "4"}
    options = box.call("profile.show", name="rich")["options"]
    assert options == {"timeout_ms": 60_000, "model": "new", "net": "none"}


def test_a_refused_profile_keeps_the_form_open(user):
    form = open_form(user, None, "new")
    form.name.setText("work")
    form.variables[0].value.setText(SECRET)
    user.click(form.submit)
    user.until(lambda: "already exists" in form.message_bar.label.text())
    assert form.isVisible()
    assert form.variables[0].value.text() == SECRET


def test_deleting_asks_and_is_refused_while_the_profile_is_in_use(box, user):
    user.working()
    form = open_form(user, "work", "delete")
    user.click(form.submit)
    user.until(lambda: "in use by #1" in form.message_bar.label.text())
    box.call("worker.cancel", id=1)
    submit(user, form)
    user.until(user.window.profiles.empty.isVisible)
    assert not (box.home / "profiles/work").exists()


def test_a_broken_profile_says_why(box, user):
    (box.home / "profiles/work/profile.toml").write_text("not toml")
    user.window.go("profiles")
    panels = user.window.profiles.panels
    user.until(
        lambda: "work" in panels and "profile.toml" in panels["work"].message_bar.label.text()
    )
    assert [key for key, button in panels["work"].buttons.items() if not button.isHidden()] == [
        "delete"
    ]


def test_resume_opens_a_terminal_in_the_latest_folder(box, user, terminal):
    box.finish(profile="work", prompt="hello")
    user.window.profile_model.reload()
    user.until(lambda: user.window.profile_model.profiles["work"]["latest_cwd"])
    submit(user, open_form(user, "work", "resume"))
    arguments = box.project / "arguments"
    user.until(lambda: arguments.exists() and arguments.read_text() == "--continue")
    open_gate(box)
