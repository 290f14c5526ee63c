"""The `agent-box-gui` entry point, which on Windows opens no console."""

import os
import signal
import sys
from argparse import ArgumentParser
from importlib.util import find_spec

from agent_box.text import language
from agent_box.text.messages import desktop, for_terminal, for_window
from agent_box_protocol.errors import BoxError


def main() -> int:
    """The same as `agent-box gui`."""
    if sys.stderr is None:  # Windows gives a program without a console no streams
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    parser = ArgumentParser(prog="agent-box-gui", description="Open agent-box's window.")
    parser.add_argument("--via", metavar="COMMAND", help="reach the supervisor through a relay")
    if sys.platform == "win32":
        parser.add_argument("--distro", help="the WSL distribution")
    args = parser.parse_args()
    if distro := getattr(args, "distro", None):
        os.environ["AGENT_BOX_DISTRO"] = distro
    try:
        return show_window(args.via or os.environ.get("AGENT_BOX_VIA") or None)
    except BoxError as error:
        print(f"agent-box: {for_terminal(error.message)}", file=sys.stderr)
        return 2


def show_window(via: str | None) -> int:
    """Run until the window closes. Raises `BoxError` where Qt would crash or abort."""
    _check_qt()
    from PySide6.QtCore import QLibraryInfo, QSettings, QTranslator
    from PySide6.QtWidgets import QApplication

    from .widgets import theme
    from .window import Window

    app = QApplication(["agent-box"])
    settings = QSettings("agent-box", "gui")
    if chosen := settings.value("language"):
        os.environ.setdefault("AGENT_BOX_LANG", str(chosen))
    if language() == "zh":  # Qt's own words: the menu of a text field, and its folder dialog
        translator = QTranslator(app)
        translator.load(
            "qtbase_zh_CN", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        )
        app.installTranslator(translator)
    # Every relay and terminal that the window starts finds the supervisor by these variables.
    if via:
        os.environ["AGENT_BOX_VIA"] = via
    if distro := settings.value("distro"):
        os.environ.setdefault("AGENT_BOX_DISTRO", str(distro))
    theme.follow_system(app, str(settings.value("look") or ""))
    window = Window(settings, via)
    window.show()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return app.exec()


def _check_qt() -> None:
    if find_spec("PySide6") is None:
        message = desktop.NEEDS_GUI_EXTRA()
        _show_if_no_console(message)
        raise BoxError("invalid", message)
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform != "win32" and not any(map(os.environ.get, displays)):
        raise BoxError("invalid", desktop.NO_DISPLAY())
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        message = desktop.QT_NOT_LOADED(reason=error)
        _show_if_no_console(message)
        raise BoxError("invalid", message) from None


def _show_if_no_console(message: str) -> None:
    if sys.platform == "win32" and sys.__stderr__ is None:
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, for_window(message), "agent-box", 0x10)
