"""`continue --review`: what is typed in the editor becomes comments, and is never lost."""

import random

import pytest

from agent_box.cli.reviewing.sheet import Place, remarks_in, sheet_of
from tests.support.scenes import GATE, ended, open_gate

PATCH = rb"""diff --git a/a.py b/a.py
index 1..2 100644
--- a/a.py
+++ b/a.py
@@ -10,5 +10,5 @@ def f():
 TABkeep()
--- a/removed
+++ b/added

 last()
\ No newline at end of file
diff --git "a/\346\226\260 x" "b/\346\226\260 x"
deleted file mode 100644
--- "a/\346\226\260 x"
+++ /dev/null
@@ -1 +0,0 @@
-vim: set shell=evil
diff --git a/p.png b/p.png
GIT binary patch
literal 3
Kc${NkU;qFB0RR91
""".replace(b"\n\n", b"\n \n").replace(b"TAB", b"\t")
SHEET = sheet_of(7, PATCH)
ADDED = Place("a.py", 11, False, "++ b/added")


def below(line, typed):
    assert f"{line}\n" in SHEET
    return SHEET.replace(f"{line}\n", f"{line}\n{typed}\n", 1)


@pytest.mark.parametrize(
    ("edited", "place", "text"),
    [
        (below("+++ b/added", "- one\n\n+ two\n# three\n"), ADDED, "- one\n\n+ two\n# three"),
        (below("+++ b/added", "\nwhy?"), ADDED, "why?"),
        (below("--- a/removed", "keep"), Place("a.py", 11, True, "-- a/removed"), "keep"),
        (below("at end of file", "x"), Place("a.py", 13, False, "last()"), "x"),
        (below("shell=evil", "x"), Place("新 x", 1, True, "vim: set shell=evil"), "x"),
        (below("binary file.", "too large"), Place("p.png"), "too large"),
        (f"Top.\n{SHEET}", Place(), "Top."),
        (f"{SHEET}Bottom.", Place(), "Bottom."),
        (SHEET.replace("b/added", "b/added  <- why?"), ADDED, "<- why?"),
        (SHEET.replace("b/added", "b/addend"), ADDED, "Change this line to: ++ b/addend"),
        (SHEET.partition("b/added\n")[0] + "b/added\nThe rest is cut.", ADDED, "The rest is cut."),
    ],
)
def test_typing_is_about_the_line_above_it(edited, place, text):
    assert remarks_in(SHEET, edited) == [(place, text)]


def test_what_an_editor_does_by_itself_is_no_comment():
    saved = "".join(f"{line.expandtabs(4).rstrip()}\r\n" for line in SHEET.split("\n"))
    assert remarks_in(SHEET, saved) == remarks_in(SHEET, "") == []
    lines = SHEET.removesuffix("\n").split("\n")
    assert all(line.startswith("#") for line in lines[:5] + lines[-5:])


def test_every_typed_word_arrives_wherever_it_is_typed():
    chance = random.Random(26)
    code = [chance.choice(["+}", "+", " }", "-}", f"+line {n}"]) for n in range(600)]
    shown = sheet_of(1, "\n".join(["diff --git a/x b/x", "@@ -1 +1 @@", *code, ""]).encode())
    for _ in range(20):
        lines = shown.split("\n")
        typed = [chance.choice(["", "+", "- ", " ", "#"]) + f"remark-{n}." for n in range(15)]
        for text in typed:
            lines.insert(chance.randrange(len(lines)), text)
        found = [line for it in remarks_in(shown, "\n".join(lines)) for line in it.text.split("\n")]
        assert sorted(found) == sorted(typed)


def review(box, script, *args, code=0):
    """The editor runs `script`, in which `$1` is the file."""
    editor = box.script("my editor", script)
    return box.cli(
        "continue",
        1,
        "--review",
        *args,
        env={"EDITOR": f"'{editor}'"},
        code=code,
        start_new_session=True,
    )


TYPE = r"sed -i -e '/^+five-ish/a spell it out' -e '$a Add a test.' $1"


@pytest.fixture
def task(box, project):
    box.cli("run", "--worktree", "RUN sed -i s/^5$/five-ish/ a.txt")


def test_a_review_reaches_the_agent_and_leaves_no_draft(box, task):
    prompt = review(box, TYPE, "First.", "--comment", "a.txt:1: also").stdout
    assert prompt.startswith("First.\n\nAdd a test.\n\n")
    assert "> 1 | 1\n" in prompt
    assert "> 5 | five-ish\n  6 | 6\n  7 | 7\n  8 | 8\nspell it out" in prompt
    assert list((box.home / "reviews").iterdir()) == []
    assert "nothing was sent" in review(box, "true", code=1).stderr
    assert box.call("task.status", id=1)["workers"] == [1, 2]


@pytest.mark.parametrize(
    ("script", "args", "code"),
    [
        (f"{TYPE}; exit 1", (), 2),
        (f"{TYPE}; kill -KILL 0", (), -9),
        (TYPE, ("--attach", "missing.png"), 2),
        (TYPE, ("FAIL not logged in",), 1),
    ],
    ids=["the editor fails", "the terminal dies", "it is refused", "the agent fails"],
)
def test_a_review_that_was_not_acted_on_is_opened_again(box, task, script, args, code):
    failed = review(box, script, *args, code=code)
    assert code < 0 or "Your review is kept" in failed.stderr
    assert "> 5 | five-ish\n" in (prompt := review(box, "true").stdout)
    assert prompt.count("spell it out") == prompt.count("Add a test.") == 1


def test_a_review_outlasts_a_busy_task_and_a_diff_that_changes(box, task):
    box.cli("continue", 1, "-d", f"RUN {GATE}; sed -i 1d a.txt")
    assert "Your review is kept" in review(box, TYPE, code=75).stderr
    open_gate(box)
    ended(box, 2)
    prompt = review(box, "sed -i '/^-1$/a put it back' $1").stdout
    assert prompt.startswith("a.txt:5 (`five-ish`): spell it out\n\nAdd a test.\n\n")
    assert "before your changes:\n> 1 | 1\n" in prompt
