"""An agent's text stays text, wherever the window puts it."""

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from agent_box.gui.model import formats
from agent_box.gui.widgets import markdown, text_pane, theme
from agent_box.gui.widgets.text_pane import TextPane
from tests.support import gui
from tests.support.scenes import open_gate

MARKUP = "<b>bold</b> <img src=picture.png> &amp;"


def test_markup_is_shown_as_written(box, newcomer):
    notices = box.root / "notices"
    box.script("notify-send", f'printf "%s\\n" "$@" >{notices}.new; mv {notices}.new {notices}')
    play = [["think", MARKUP], ["say", MARKUP], ["plan", ["pending", MARKUP]]]
    play += [["tool", "Bash", MARKUP], ["hold"], ["report", MARKUP]]
    gui.install_agent(box, {MARKUP: play})
    gui.create_profile(box, description=MARKUP)
    window = newcomer.open()
    task_page = newcomer.open_task(box.start(profile="work", prompt=MARKUP))
    newcomer.until(lambda: "Step 2" in task_page.action_bar.figures.text())

    labels = window.findChildren(QLabel)
    assert sum(MARKUP in label.text() for label in labels) >= 5
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    tips = [part.toolTip() for part in window.findChildren(QWidget) if "bold" in part.toolTip()]
    assert tips
    assert all(
        MARKUP in QTextDocumentFragment.fromHtml(set_tooltip).toPlainText() for set_tooltip in tips
    )

    open_gate(box)
    newcomer.open_task(1, "done")
    assert (
        newcomer.turn(task_page, 1)
        .report.toPlainText()
        .startswith("<b>bold</b> <img src=picture.png>")
    )
    newcomer.until(notices.exists)
    *_, title, body = notices.read_text().splitlines()
    assert "bold" in title
    assert not set(title) & set("<>&")
    assert body == "Claude Code #1 ended: done"


def test_a_report_is_markdown_that_loads_nothing_and_asks_before_a_link(box, user, monkeypatch):
    opened = []
    monkeypatch.setattr(markdown.QDesktopServices, "openUrl", opened.append)
    picture = QImage(90, 90, QImage.Format.Format_RGB32)
    path = str(box.root / "picture.png")
    assert picture.save(path)
    gui.install_agent(box, {"tell": [["report", f"# Done\n\n**All** of it ![]({path})"]]})
    box.finish(profile="work", prompt="tell")
    report = user.turn(user.open_task(1, "done"), 1).report
    assert report.toPlainText().startswith("Done\nAll of it")
    assert report.document().resource(2, QUrl(path)).width() == 1

    report.anchorClicked.emit(QUrl("file:///etc/passwd"))
    assert QApplication.activeModalWidget() is None
    report.anchorClicked.emit(QUrl("https://example.com/"))
    form = user.dialog()
    assert opened == []
    user.click(form.submit)
    assert opened == [QUrl("https://example.com/")]


def test_every_control_has_a_name_for_a_screen_reader(user):
    user.working()
    user.window.show_new_task_form()
    controls = [
        part
        for part in user.window.findChildren(QWidget)
        if part.isVisible() and part.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    assert len(controls) > 10
    for part in controls:
        assert part.accessibleName() or (isinstance(part, QAbstractButton) and part.text()), part


@pytest.mark.parametrize(
    "text", ["", "a\n\nb\n", "x" * 40_000, "短\n" * 3000, "y" * 3999 + "\nz" * 9000]
)
def test_a_pane_loses_nothing_as_it_fills(qtbot, text):
    pane = TextPane("text", "code")
    qtbot.addWidget(pane)
    pane.set(text)
    size = text_pane.LINE_CHARS
    folded = [
        line[at : at + size] for line in text.split("\n") for at in range(0, len(line) or 1, size)
    ]
    qtbot.waitUntil(lambda: pane.toPlainText() == "\n".join(folded), timeout=60_000)


def test_colour_codes_and_overrides_are_left_out_of_a_line():
    assert formats.one_line("\x1b[31mred\x1b[0m\r\n\u202egpj.exe") == "red gpj.exe"


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    def light(name):
        parts = [byte / 255 for byte in bytes.fromhex(getattr(colours, name)[1:])]
        red, green, blue = (
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts
        )
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    pairs = [
        (ink, paper) for ink in ("text", "muted") for paper in ("page", "side", "card", "well")
    ]
    pairs += [(ink, f"{ink}_wash") for ink in ("accent", "good", "warn", "bad")]
    for pair in [*pairs, ("on_accent", "accent")]:
        darker, lighter = sorted(map(light, pair))
        assert lighter / darker >= 4.5, pair
