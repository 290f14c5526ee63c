"""A blocking call's result comes back to the window's thread, unless its owner has gone."""

import threading

import shiboken6
from PySide6.QtCore import QObject

from agent_box.gui.model.background import run_in_background


def test_owners_may_be_deleted_just_as_their_calls_finish(qtbot):
    results = []
    for _ in range(2000):
        owner, ready = QObject(), threading.Barrier(2)
        run_in_background(owner, ready.wait, results.append, results.append)
        ready.wait()
        shiboken6.delete(owner)
    for thread in threading.enumerate():
        if thread.name == "background":
            thread.join(60)

    survivor = QObject()
    run_in_background(
        survivor, list, lambda _: results.append(threading.current_thread()), results.append
    )
    qtbot.waitUntil(lambda: bool(results), timeout=60_000)
    assert results == [threading.main_thread()]
