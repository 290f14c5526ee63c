"""Blocked hosts on a task's page, and the project's list of allowed hosts."""

import pytest

from agent_box.gui.pages.profile_form import ProfileForm
from tests.support.rpc import output
from tests.support.scenes import GATE, ended, open_gate
from tests.support.sites import fetch, site_behind_proxy


@pytest.fixture(autouse=True)
def site(box):
    with site_behind_proxy(box) as server:
        yield server


def listed(box):
    return box.call("hosts.list", project=str(box.project))["hosts"]


def test_a_button_admits_one_blocked_host_while_the_worker_runs(box, user):
    both = fetch("a.test", "b.test")
    number = box.start(f"{both}; {GATE}; {both}")
    panel = user.open_task(number, "running").blocked
    user.until(panel.buttons[1].isVisible)
    assert [label.text() for label in panel.labels[:2]] == ["Blocked: a.test", "Blocked: b.test"]
    assert user.window.sidebar.running.lines[number].doing.text().startswith("Blocked: a.test")
    user.click(panel.buttons[0])
    user.until(lambda: not panel.buttons[0].isEnabled())
    assert listed(box) == ["a.test"]
    open_gate(box)
    ended(box, number)
    assert output(box.events(number)).split() == [b"403", b"403", b"200", b"403"]
    user.click(panel.buttons[1])
    user.until(panel.isHidden)
    assert listed(box) == ["a.test", "b.test"]


def test_a_host_that_the_list_cannot_admit_has_advice_and_no_button(box, user):
    number = box.start(fetch("a.test"), net="allow")
    ended(box, number)
    task_page = user.open_task(number)
    said = user.turn(task_page, number).warnings.label.text()
    assert said.endswith("add a.test to the allowed hosts of the task or its profile.")
    assert task_page.blocked.isHidden()


def test_the_projects_list_is_edited_without_losing_what_was_added_meanwhile(box, user):
    box.cli("allow", "a.test", "b.test")
    page = user.window.tasks
    page.show_new_task_form()
    page.new_task_form.settings.folder.entry.setText(str(box.project))
    user.click(page.new_task_form.more_button)
    user.click(page.new_task_form.edit_hosts)
    form = user.dialog()
    assert form.hosts.toPlainText() == "a.test\nb.test"
    box.cli("allow", "c.test")
    form.hosts.setPlainText("b.test\n<b>d.test")
    user.click(form.submit)
    user.until(lambda: "'<b>d.test' cannot be" in form.message_bar.label.text())
    form.hosts.setPlainText("b.test\nd.test")
    user.click(form.submit)
    user.until(lambda: listed(box) == ["b.test", "c.test", "d.test"])


def test_a_profile_that_is_given_hosts_keeps_the_network_that_the_form_shows(box, user):
    model = user.window.profile_model
    form = ProfileForm(user.window, model, model.profiles["work"])
    form.open()
    assert form.net.value() == "standard"
    form.options.controls["allow_hosts"].setText("a.test")
    user.click(form.submit)
    options = user.until(lambda: box.call("profile.show", name="work")["options"])
    assert options == {"net": "standard", "allow_hosts": ["a.test"]}
