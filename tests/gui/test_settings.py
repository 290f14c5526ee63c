"""What a person sets up and looks up without a terminal."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from agent_box.gui.pages.profile_form import ProfileForm
from agent_box.gui.widgets.keys import KEYS
from tests.support import gui


def test_a_setting_is_saved_and_a_wrong_one_is_explained(box, user):
    user.window.go("settings")
    page = user.window.settings
    entry = page.entries["job_max_ms"]
    user.until(entry.text)
    entry.setText("soon")
    user.click(page.save)
    assert "soon" in page.message_bar.label.text()
    entry.setText("30m")
    user.click(page.save)
    user.until(lambda: page.message_bar.label.text().startswith("Saved"))
    assert box.call("config.show")["job_max_ms"] == 1_800_000


def test_f1_lists_every_shortcut(user):
    user.press(Qt.Key.Key_F1)
    assert user.window.settings.keys.isVisible()
    assert set(KEYS.values()) <= {it.text() for it in user.window.settings.findChildren(QLabel)}


def test_the_usage_page_adds_up_the_workers(box, user):
    for _ in range(2):
        box.finish(profile="work", prompt="hello")
    user.window.go("usage")
    user.until(lambda: "$0.04" in user.window.usage.total.text())
    assert user.window.usage.chart.days


def test_no_network_without_the_gateway_is_warned_of(user):
    form = ProfileForm(user.window, user.window.profile_model)
    form.open()
    assert not form.no_network_warning.isVisible()
    form.net.choose("none")
    assert not form.no_network_warning.isVisible()
    form.options.controls["gateway"].choose("False")
    assert form.no_network_warning.isVisible()
    form.reject()


def test_the_welcome_page_ticks_the_login_only_when_a_test_has_passed(box, newcomer):
    user, welcome = newcomer, newcomer.open().welcome
    user.until(welcome.create_button.isVisible)
    user.click(welcome.create_button)
    user.until(welcome.proceed.isVisible)
    user.click(welcome.proceed)
    user.until(welcome.test.isVisible)
    assert [step.is_ticked for step in welcome.steps[:3]] == [True, True, False]

    box.script("claude", "echo 'Not logged in' >&2; exit 1")
    user.click(welcome.test)
    user.until(welcome.proceed.isVisible)
    assert not welcome.steps[2].is_ticked

    gui.install_agent(box, {})
    user.click(welcome.proceed)
    user.until(welcome.test.isVisible)
    user.click(welcome.test)
    user.until(lambda: welcome.steps[2].is_ticked)
