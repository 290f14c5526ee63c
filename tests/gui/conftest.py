import os
import threading

import psutil
import pytest
from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication

from agent_box.gui.widgets import theme
from agent_box.gui.window import Window
from tests.support import gui
from tests.support.box import freeze

os.environ["QT_QPA_PLATFORM"] = "offscreen"


class User:
    """A person at the window, who can press only what is in sight."""

    def __init__(self, box, qtbot):
        self.box, self.qtbot = box, qtbot
        self.settings_file = box.root / "gui.ini"
        self.window = None
        self.clients = []

    def open(self, via=None):
        self.window = Window(QSettings(str(self.settings_file), QSettings.Format.IniFormat), via)
        self.clients.append(self.window.connection.client)
        self.window.show()
        self.window.activateWindow()
        if not via:
            self.until(lambda: self.window.profile_model.listed)
        return self.window

    def close(self):
        if self.window:
            self.window.close()
            self.window.deleteLater()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.window = None

    def until(self, probe):
        self.qtbot.waitUntil(lambda: bool(probe()), timeout=60_000)
        return probe()

    def click(self, button):
        self.until(lambda: button.isVisible() and button.isEnabled())
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(self.until(QApplication.focusWidget), key, modifier)

    def open_task(self, task_id, shows=None):
        """Open a task's page, and wait until it shows that state."""
        page = self.window.tasks
        self.until(lambda: task_id in self.window.task_model.tasks)
        page.open_task(task_id)
        self.until(
            lambda: (
                page.task_page
                and page.task_page.task_entry.task["id"] == task_id
                and page.task_page.isVisible()
                and not page.task_page.task_entry.awaits_result
                and page.task_page.header.state.text().startswith(shows or "")
            )
        )
        return page.task_page

    def new_task(self, prompt, folder):
        """Open the form for a new task, and fill it in."""
        self.click(self.window.tasks.new)
        form = self.window.tasks.new_task_form
        form.prompt.entry.setPlainText(prompt)
        form.settings.folder.enter(str(folder))
        return form

    def listed(self):
        """The ids in the list, from the top."""
        return [task_entry.task["id"] for task_entry in self.window.tasks.list.rows.items]

    def turn(self, task_page, worker_id):
        """One worker's part of the conversation, once it is read to its end."""
        turns = self.tab(task_page, "conversation").turns
        self.until(lambda: worker_id in turns and turns[worker_id].has_ended)
        return turns[worker_id]

    def changes(self, task_page):
        view = self.tab(task_page, "changes")
        self.until(lambda: view.files.rows.items)
        return view

    def dialog(self):
        return self.until(QApplication.activeModalWidget)

    def working(self):
        """The page of an agent that has done some work and now waits for `open_gate`."""
        task_page = self.open_task(self.box.start(profile="work", prompt="work on it"))
        self.until(lambda: task_page.task_entry.task["worker"]["progress"]["step"] == 2)
        return task_page

    def tab(self, task_page, name):
        self.click(task_page.task_tabs.tabs[name])
        return task_page.task_tabs.views[name]

    def history(self, task_page):
        return self.tab(task_page, "history").toPlainText()

    def offered(self, task_page):
        """The labels of the buttons in sight, from Stop to the next step."""
        bar = task_page.action_bar
        buttons = (task_page.header.stop, *bar.buttons.values(), bar.next)
        return [button.text() for button in buttons if button.isVisible()]

    def act(self, task_page, name):
        """Press an action's button, or choose it from the menu, wherever it is now."""
        bar = task_page.action_bar
        self.until(lambda: bar.isVisible() and name in bar.offered.labels)
        if name == bar.offered.next:
            self.click(bar.next)
        elif name in bar.offered.beside:
            self.click(bar.buttons[name])
        else:
            self.click(bar.more)
            (entry,) = [it for it in bar.menu.actions() if it.data() == name]
            at = bar.menu.actionGeometry(entry).center()
            self.qtbot.mouseClick(bar.menu, Qt.MouseButton.LeftButton, pos=at)

    def signal_relay(self, number):
        # Qt gives 0 for a process that has ended, and to os.kill that means the whole test run.
        psutil.Process(self.window.connection.process.processId()).send_signal(number)

    def freeze_relay(self):
        freeze(self.window.connection.process.processId())


@pytest.fixture
def environment(box, monkeypatch):
    """This process becomes the box's user, whose agent is a stub."""
    for name in gui.FOREIGN:
        monkeypatch.delenv(name, raising=False)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    gui.install_agent(box, {})


@pytest.fixture
def newcomer(box, environment, qapp, qtbot):
    """No profile, no supervisor, and the window not yet open."""
    if not qapp.styleSheet():
        theme.apply(qapp, dark=False)
    user = User(box, qtbot)
    yield user
    user.close()
    # A read that was under way gives its connection back after the window has gone.
    for thread in threading.enumerate():
        if thread.name == "background":
            thread.join(60)
    for client in user.clients:
        client.close()


@pytest.fixture
def user(box, newcomer):
    gui.create_profile(box)
    newcomer.open()
    return newcomer


@pytest.fixture
def terminal(box, environment, monkeypatch):
    """A terminal program with no window. It writes its pid and argv to the file returned."""
    record = box.root / "terminal"
    script = f'echo $$ "$@" >{record}; shift; exec 3<&0; "$@" <&3 & trap "kill -9 $!" HUP; wait'
    monkeypatch.setenv("TERMINAL", str(box.script("some-terminal", script)))
    return record
