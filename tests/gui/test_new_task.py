"""The short form: what it says will apply is what applies."""

from tests.support import gui


def shown(fields, name):
    control = fields.controls[name]
    value = control.currentText() if hasattr(control, "currentText") else control.placeholderText()
    return value, fields.sources[name].text()


def test_each_setting_shows_its_value_and_where_that_comes_from(box, newcomer):
    box.configure(job_max_ms=1_800_000)
    (box.project / ".agent-box.toml").write_text('check = "test 1"\nsetup = "true"\n')
    gui.create_profile(box, options={"model": "opus", "net": "allow"})
    newcomer.open()
    form = newcomer.new_task("hello", box.project)
    settings, more = form.settings, form.settings.more
    newcomer.until(lambda: shown(settings.check, "check") == ("test 1", "from .agent-box.toml"))
    assert not more.isVisible()
    assert shown(more, "timeout_ms") == ("30m", "from Settings")
    assert shown(more, "model") == ("opus", "from the profile")
    assert shown(more, "setup") == ("true", "from .agent-box.toml")
    assert shown(more, "secrets") == ("Off", "default")
    assert "Model: opus (from the profile)" in settings.summary.text()
    more.controls["max_cost"].setText("2")
    assert shown(more, "gateway") == ("On", "from another setting")
    more.controls["max_cost"].clear()

    net = box.call("worker.explain", profile="work", prompt="-", cwd=str(box.project))["net"]
    assert (net, shown(more, "net")[0]) == ("allow", "Its model and allowed hosts")
    newcomer.click(form.start)
    task = newcomer.open_task(1, "done").task_entry.task
    assert (task["worker"]["timeout_ms"], task["options"]["model"]) == (1_800_000, "opus")
    assert task["check"]["command"] == "test 1"

    form = newcomer.new_task("hello", box.project)
    newcomer.click(settings.skip_check)
    newcomer.click(form.start)
    assert newcomer.open_task(2, "done").task_entry.task["check"] is None


def test_the_next_task_inherits_nothing_that_is_out_of_sight(box, user):
    form = user.new_task("hello", box.project)
    user.click(form.more_button)
    form.settings.more.controls["timeout_ms"].setText("50s")
    form.settings.more.controls["secrets"].choose("True")
    user.click(form.start)
    assert user.open_task(1, "done").task_entry.task["worker"]["timeout_ms"] == 50_000
    user.click(user.new_task("hello", box.project).start)
    task = user.open_task(2, "done").task_entry.task
    assert task["worker"]["timeout_ms"] == 7_200_000
    assert "secrets" not in task["options"]


def test_an_evident_test_command_is_offered_and_not_run_unasked(box, user):
    (box.project / "Makefile").write_text("test:\n\ttrue\n")
    settings = user.new_task("hello", box.project).settings
    user.until(settings.use_check.isVisible)
    assert "check" not in settings.params()
    user.click(settings.use_check)
    assert settings.params()["check"] == "make test"


def test_the_first_run_says_that_the_agent_is_not_installed(box, newcomer):
    (box.bin / "claude").unlink()
    welcome = newcomer.open().welcome
    newcomer.click(welcome.create_button)
    newcomer.until(welcome.not_installed.isVisible)
    said = welcome.not_installed.label.text()
    assert said.startswith("Claude Code is not installed")
    assert "To install it:" in said
    gui.install_agent(box, {})
    newcomer.click(welcome.proceed)
    newcomer.until(welcome.not_installed.isHidden)
