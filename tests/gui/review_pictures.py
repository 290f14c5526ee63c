"""The part of the screenshots' tour in which a task is reviewed and compared."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter

from agent_box.gui.widgets import icons
from tests.gui import scenes
from tests.support import gui

HELPERS = "".join(f"\n\ndef column_{n}(row):\n    return row[{n}]\n" for n in range(12))
GUIDE = "# Export\n\n" + "Each row of the report becomes one line of the file. " * 4 + "\n"


def draw_logo(path, side, colour):
    image = QImage(side, side, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        icons.draw(painter, "profiles", image.rect().toRectF(), QColor(colour))
    assert image.save(str(path))


def tour_of_a_review(box, window, words, shoot, until):
    page, prompt = window.tasks, words["csv"]
    project = box.user_home / "src" / "exporter"
    (project / "docs").mkdir(parents=True)
    draw_logo(project / "docs/logo.png", 160, "#63666d")
    draw_logo(project / "docs/new.png", 220, "#2f57d0")
    files = {"reports/export.py": scenes.BEFORE + HELPERS, "docs/export.md": GUIDE}
    gui.commit_project(box, project, files | {"reports/util.py": HELPERS})

    def finish(profile, export):
        play = [
            ["write", "reports/export.py", export + HELPERS],
            ["write", "docs/export.md", GUIDE.replace("one line", "one record", 2)],
            ["write", "tests/test_export.py", "def test_commas_survive(): ...\n"],
            ["report", words["report"], 29800, 1640, 0.14],
        ]
        gui.install_agent(box, {prompt: play})
        job = {"cwd": str(project), "worktree": True, "check": "true"}
        return box.finish(profile=profile, prompt=prompt, **job)["id"]

    def open_file(path):
        view.files.selectRow([file["path"] for file in view.files.rows.items].index(path))
        until(lambda: pane.patch or view.browser.file_view.images.isVisible())

    def comment(first, last, text):
        for start, extend in ((first, False), (last, True)):
            place = next(at for at, it in enumerate(pane.patch.texts) if start in it)
            pane.move_to(pane.shown.index_of_row(place), extend=extend)
        pane.activate(wholly=False)
        pane.editor.text.setPlainText(text)

    task = finish("work", scenes.AFTER)
    other = finish("second", scenes.BEFORE.replace('",".join(row)', '",".join(map(quote, row))'))
    until(lambda: other in window.task_model.tasks)
    page.compare([task, other])
    until(lambda: page.comparison.file.count())
    page.comparison.file.choose("reports/export.py")
    until(lambda: all(side.diff.pane.patch for side in page.comparison.columns))
    shoot("comparison")

    page.open_task(task)
    page.task_page.task_tabs.choose("changes")
    view = page.task_page.task_tabs.views["changes"]
    pane = view.pane
    until(lambda: pane.patch)
    view.files.mark_clicked.emit("viewed")
    open_file("reports/export.py")
    comment('newline=""', 'newline=""', words["comments"][0])
    pane.finish_comment()
    pane.move_to(pane.current + 1, margin=2)
    shoot("diff")
    comment("csv.writer(out)", "writerow(COLUMNS)", words["comments"][1])
    shoot("diff-commenting")
    pane.finish_comment()
    view.tools.look.buttons["split"].click()
    view.tools.wrap.click()
    view.browser.search.setText("row")
    until(lambda: view.browser.search.is_counted)
    shoot("diff-side-by-side")
    view.browser.search.clear()

    script = "mv reports/util.py reports/columns.py; cp docs/new.png docs/logo.png"
    box.cli("exec", task, "--", "sh", "-c", script)
    until(lambda: (page.task_page.task_entry.task["changes"] or {}).get("files") == 5)
    page.task_page.task_tabs.choose("changes")
    until(lambda: len(view.files.rows.items) == 5)
    open_file("docs/logo.png")
    shoot("diff-image")

    mine = files["reports/export.py"].replace('open("w")', 'open("w", encoding="utf-8")')
    (project / "reports/export.py").write_text(mine)
    (project / "docs/export.md").unlink()
    view.show_conflicts()
    until(view.conflicts.isVisible)
    view.conflicts.ways["mine"].click()
    view.conflicts.files.selectRow(1)
    shoot("conflicts")
    size = window.size()
    window.resize(window.minimumSize())
    shoot("narrow-conflicts")
    view.step_back()
    open_file("reports/export.py")
    view.tools.look.buttons["unified"].click()
    shoot("narrow-diff")
    window.resize(size)
