import sys

from tests.support.box import BIN, eventually


def test_without_a_display_it_says_what_to_do(box):
    assert "There is no display" in box.cli("gui", code=2).stderr


def test_without_the_extra_it_says_how_to_install_it(box):
    (box.root / "sitecustomize.py").write_text("import sys; sys.modules['PySide6'] = None")
    assert "'.[gui,mcp]'" in box.cli("gui", code=2, env={"PYTHONPATH": str(box.root)}).stderr


def test_the_entry_point_opens_a_window_that_starts_the_supervisor(box):
    window = box.spawn(program=BIN / "agent-box-gui", env={"QT_QPA_PLATFORM": "offscreen"})
    eventually((box.home / "supervisor.sock").exists)
    assert box.call("hello")["pid"]
    assert window.poll() is None


def test_qts_own_words_follow_the_language(box):
    code = (
        "from agent_box.gui import app, window; from PySide6.QtCore import QTimer\n"
        "def show(self):\n"
        "    print(self.welcome.name.createStandardContextMenu().actions()[0].text())\n"
        "    self.close(); QTimer.singleShot(0, qApp.quit)\n"
        "window.Window.show = show; app.show_window('true')"
    )
    env = {"QT_QPA_PLATFORM": "offscreen", "AGENT_BOX_LANG": "zh"}
    output, _ = box.spawn("-c", code, program=sys.executable, env=env).communicate(timeout=60)
    assert output.decode().startswith("撤")
