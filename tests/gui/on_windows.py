"""Run by Windows Python: the real entry point, with a person's clicks played from a timer."""

import sys

from PySide6.QtCore import QTimer, qVersion
from PySide6.QtWidgets import QApplication

from agent_box.gui import app, wsl
from agent_box.gui.window import Window


def clicks(window):
    """Yields each condition that the person waits for."""
    welcome, page = window.welcome, window.tasks
    yield lambda: welcome.create_button.isVisible() and welcome.distro.count()
    print(qVersion(), QApplication.platformName(), welcome.distro.value())
    welcome.create_button.click()
    yield welcome.proceed.isVisible
    welcome.proceed.click()
    yield welcome.first_task.isVisible
    welcome.first_task.click()
    page.composer.prompt.setPlainText("work on the 测试")
    page.composer.folder.entry.insert('"D:\\my project"')
    page.composer.start.click()
    yield lambda: page.card and "Step 2" in page.card.figures.text()
    card = page.card
    print(card.state.text())
    window.grab().save("D:\\running.png")
    card.buttons["stop"].click()
    yield lambda: not card.known.running
    print(card.state.text())
    window.go("sessions")
    yield lambda: window.sessions.rows.items
    print(window.sessions.rows.index(0, 2).data(), len(wsl.fetch_sessions()))
    window.close()


def show_and_play(window, show=Window.show):
    show(window)
    script = clicks(window)
    awaited = next(script)

    def step():
        nonlocal awaited
        if awaited and awaited():
            awaited = next(script, None)

    timer = QTimer(window)
    timer.timeout.connect(step)
    timer.start(50)


Window.show = show_and_play
sys.exit(app.main())
