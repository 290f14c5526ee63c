"""A patch as rows: numbers, folds, changed words, wrapping, and where a comment belongs."""

import random
import subprocess

import pytest

from agent_box.gui.model.changed_words import changed_words
from agent_box.gui.model.comment_places import comment_on, find_rows
from agent_box.gui.model.diff_search import count_matches, lines_by_file, pattern_of
from agent_box.gui.model.patch_layout import PatchLayout
from agent_box.gui.model.patch_rows import FOLD, FilePatch, cells

LINES = [f"line {number}" for number in range(1, 41)]


@pytest.fixture
def diff(tmp_path):
    def make(old, new):
        for name, lines in (("old", old), ("new", new)):
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        command = ["git", "diff", "--no-index", "--no-ext-diff", "--no-color", "-U3", "old", "new"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).stdout

    return make


def side_of(patch, side):
    rows = zip(patch.marks, patch.numbers[side], patch.texts, strict=True)
    return [(number, text) for mark, number, text in rows if number and mark != FOLD]


def test_an_unfolded_patch_is_both_files_whatever_the_edits(diff):
    chance = random.Random(27)
    for _ in range(40):
        old, new = LINES[: chance.choice([0, 1, 40])], []
        for line in old:
            new += chance.choices([[line], [], [line + "!"], ["more", line]], [30, 1, 1, 1])[0]
        new += ["end"] * (new == old or chance.random() < 0.2)
        text = diff(old, new)
        folded, whole = FilePatch("a", text), FilePatch("a", text, new, range(1, 999))
        assert folded.fits(new)
        assert not whole.folds
        assert side_of(whole, "old") == list(enumerate(old, 1))
        assert side_of(whole, "new") == list(enumerate(new, 1))
        visible = dict(side_of(folded, "new"))
        assert all(folded.hides(it) != (it in visible) for it in range(1, len(new) + 1))
        for rows, side in ((whole.left, "old"), (whole.right, "new")):
            paired = [whole.numbers[side][place] for place in rows if place is not None]
            assert paired == [number for number, _ in side_of(whole, side)]


def test_a_file_that_has_changed_since_does_not_fit_its_patch(diff):
    new = [*LINES[:20], "new", *LINES[20:]]
    assert not FilePatch("a", diff(LINES, new)).fits(["first", *new])


@pytest.mark.parametrize(
    ("old", "new", "gone", "come"),
    [
        ("total = add(a, b)", "total = subtract(a, c)", ["add", "b"], ["subtract", "c"]),
        ('open("w")', 'open("w", newline="")', [], [', newline=""']),
        (
            "the quick brown fox jumps high",
            "the slow red fox jumps high",
            ["quick brown"],
            ["slow red"],
        ),
        ("导出这份报告", "导入这份报告", ["出"], ["入"]),
        ("  x = 1", "    x = 1", ["  "], ["    "]),
        ("for row in rows:", "writer.flush()", [], []),
    ],
)
def test_the_changed_words_are_found(old, new, gone, come):
    before, after = changed_words(old, new)
    assert [old[start:end] for start, end in before] == gone
    assert [new[start:end] for start, end in after] == come


def test_a_line_is_compared_with_the_one_that_replaces_it(diff):
    patch = FilePatch("a", diff(["save(rows, out)"], ["# Say why.", "save(rows, file)"]))
    assert [patch.words(place) for place in range(3)] == [[(11, 14)], [], [(11, 15)]]


@pytest.mark.parametrize("text", ["", "x" * 20, "x" * 21, "a" + "汉" * 30, "é汉x" * 33])
def test_wrapping_loses_nothing_and_takes_the_height_that_it_was_given(diff, text):
    layout = PatchLayout(FilePatch("a", diff([], [text])), is_split=False, columns=20)
    pieces = [text[start:end] for start, end in layout.pieces(text)]
    assert "".join(pieces) == text
    assert len(pieces) == layout.tops[-1]
    assert max(map(cells, pieces)) <= 21


def test_a_comment_is_on_the_new_lines_unless_only_removed_ones_changed(diff):
    patch = FilePatch("a", diff(["a", "\tb", "c"], ["a", "\tB", "c"]))
    both, removed = comment_on(patch, "a", [0, 1, 2]), comment_on(patch, "a", [0, 1])
    assert (both.side, both.line, both.end_line, both.quote) == ("new", 1, 2, "a\n\tB")
    assert (removed.side, removed.line, removed.end_line, removed.quote) == ("old", 1, 2, "a\n\tb")


def test_a_comment_follows_its_line_and_never_takes_another(diff):
    comment = comment_on(FilePatch("a", diff([], ["a", "b"])), "a", [1])
    assert find_rows(FilePatch("a", diff([], ["new", "a", "b"])), comment) == [2, 2]
    assert comment.line == 3
    for lines in (["x", "y", "z"], ["b", "b", "z"]):
        assert find_rows(FilePatch("a", diff([], lines)), comment) == []
    assert comment.line == 3


def test_a_search_knows_each_file_by_its_name_in_the_list():
    patch = b"""\
diff --git a/sub/a b.txt b/sub/a b.txt
--- a/sub/a b.txt\t
+++ /dev/null
@@ -1,2 +0,0 @@
--- a/Needle
-needle (
diff --git "a/sub/\\346\\261\\211" "b/sub/\\346\\261\\211"
--- /dev/null
+++ "b/sub/\\346\\261\\211"
@@ -0,0 +1 @@
+needle
"""
    files = [{"path": path, "added": 1, "removed": 1} for path in ("汉", "a b.txt")]
    lines = lines_by_file(patch, files)
    assert count_matches(lines, pattern_of("NEEDLE")) == {"汉": 1, "a b.txt": 2}
    assert count_matches(lines, pattern_of("e (")) == {"a b.txt": 1}
