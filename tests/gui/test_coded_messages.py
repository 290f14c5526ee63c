"""The window words each coded message itself, in its own language and with its own controls."""

import re

import pytest

from agent_box.core.settings.run_options import OF_CONTINUE, OF_RUN
from agent_box.gui.widgets.option_fields import offered
from agent_box.text import options
from tests.support import gui

ENGLISH_WORD = re.compile("[A-Za-z]{3}")


@pytest.fixture
def chinese_user(box, newcomer, monkeypatch):
    """The supervisor already runs, in English, and the window is not yet open."""
    gui.create_profile(box)
    monkeypatch.setenv("AGENT_BOX_LANG", "zh")
    return newcomer


def submit_new_task(user, folder, **typed):
    """Returns what the form answers."""
    page = user.open().tasks
    user.click(page.new)
    form = page.new_task_form
    form.prompt.entry.setPlainText("hello")
    form.settings.folder.entry.insert(str(folder))
    for name, text in typed.items():
        form.settings.more.controls[name].setText(text)
    user.click(form.start)
    user.until(form.message_bar.isVisible)
    return form.message_bar.label.text()


def test_a_missing_folder_is_named_unaltered_and_with_no_flag(box, chinese_user):
    folder = box.user_home / "Vol. II/app"
    before, path, after = submit_new_task(chinese_user, folder).partition(str(folder))
    assert path
    assert "文件夹" in before
    assert "--" not in before + after
    assert not ENGLISH_WORD.search(before + after)


def test_a_wrong_option_is_explained_under_the_name_of_its_field(box, chinese_user):
    shown = submit_new_task(chinese_user, box.project, retry="-1")
    assert shown.startswith("重试次数：")
    assert not ENGLISH_WORD.search(shown)


def test_a_stored_workers_error_is_chinese(box, chinese_user):
    assert "time limit" in box.finish(profile="work", prompt="work", timeout_ms=1000)["error"]
    box.cli("shutdown")
    chinese_user.open()
    shown = chinese_user.turn(chinese_user.open_task(1), 1).error.label.text()
    assert "时间上限" in shown
    assert not ENGLISH_WORD.search(shown)


def test_a_stop_that_comes_too_late_is_explained_in_chinese(box, chinese_user):
    box.finish(profile="work", prompt="hello")
    box.call("worker.cancel", id=1)
    chinese_user.open()
    last = chinese_user.history(chinese_user.open_task(1)).splitlines()[-1]
    assert "#1" in last
    assert "running" not in last


def test_each_check_shows_its_command_and_its_own_verdict(box, chinese_user):
    check = "test -e passed || { touch passed; echo 'not: yet'; false; }"
    box.finish(profile="work", prompt="hello", check=check, retry=1)
    chinese_user.open()
    steps = chinese_user.turn(chinese_user.open_task(1), 1).steps.rows.items
    checks = [step for step in steps if step.title.startswith(check)]
    assert [step.tone for step in checks] == ["bad", "good"]
    assert not [step for step in checks if ENGLISH_WORD.search(step.title.removeprefix(check))]


def test_a_terminal_through_a_relay_is_refused_with_the_command_to_type(
    box, chinese_user, monkeypatch
):
    window = chinese_user.open()
    monkeypatch.setenv("AGENT_BOX_VIA", "false")
    window.go("profiles")
    page = window.profiles
    chinese_user.click(chinese_user.until(lambda: page.panels.get("work")).buttons["login"])
    chinese_user.until(lambda: page.message_bar.label.text().endswith("：agent-box login work"))
    assert "--" not in page.message_bar.label.text()


def test_every_option_that_a_form_offers_has_a_label():
    assert set(offered([*OF_RUN, *OF_CONTINUE])) <= options.LABELS.keys()
