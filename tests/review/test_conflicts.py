"""Every kind of conflict has its ways out, and `undo` brings the user's side back."""

import pytest

from tests.review.answers import hold
from tests.support.rpc import Refused

pytestmark = pytest.mark.usefixtures("files")

# One conflict of each kind, in a folder of its own: the task's change, and the user's.
KINDS = {
    "text": ("sed -i '1s/.*/T/; 9s/.*/T9/' f", "sed -i '1s/.*/M/; 5s/.*/M5/' f"),
    "added": ("echo T >new", "echo M >new"),
    "binary": (r"printf 'T\0' >f", r"printf 'M\0' >f"),
    "link": ("ln -sf T f", "sed -i 1s/.*/M/ f"),
    "task-deleted": ("rm f", "sed -i 1s/.*/M/ f"),
    "user-deleted": ("sed -i 1s/.*/T/ f", "rm f"),
    "task-renamed": ("mv f t; sed -i 1s/.*/T/ t", "sed -i 1s/.*/M/ f"),
    "user-renamed": ("sed -i 1s/.*/T/ f", "mv f m; sed -i 1s/.*/M/ m"),
    "both-renamed": ("mv f t; sed -i 9s/.*/T9/ t", "mv f m; sed -i 1s/.*/M/ m"),
    "renamed-deleted": ("rm f", "mv f m; sed -i 1s/.*/M/ m"),
    "task-folder": ("mkdir x; echo T >x/in", "echo M >x"),
    "user-folder": ("echo T >x", "mkdir -p x/deep; echo M >x/deep/in"),
    "replaced": ("rm f; mkdir f; echo T >f/in", "sed -i 1s/.*/M/ f"),
}
BOTH = "<< M == T >>"
# What each folder then holds of either side, for `mine`, `task` and `markers`.
EXPECTED = {
    "text": ("f: M M5 T9", "f: T M5 T9", f"f: {BOTH} M5 T9"),
    "added": ("new: M", "new: T", f"new: {BOTH}"),
    "binary": ("f: M", "f: T", "f: M, f.agent-box-task: T"),
    "link": ("f: M", "f: T", "f: M, f.agent-box-task: T"),
    "task-deleted": ("f: M", "", "f: M"),
    "user-deleted": ("", "f: T", "f: T"),
    "task-renamed": ("t: M", "t: T", f"t: {BOTH}"),
    "user-renamed": ("m: M", "m: T", f"m: {BOTH}"),
    "both-renamed": ("m: M T9", "t: M T9", "m: M, t: T9"),
    "renamed-deleted": ("m: M", "", "m: M"),
    "task-folder": ("x: M", "x/in: T", "x: M, x.agent-box-task/in: T"),
    "user-folder": ("x/deep/in: M", "x: T", "x/deep/in: M, x.agent-box-task: T"),
    "replaced": ("f: M", "f/in: T", "f: M, f.agent-box-task/in: T"),
}
WAYS = ("mine", "task", "markers")


@pytest.fixture
def files(repo, sh):
    each = (
        f"mkdir {it}; touch {it}/keep; seq {n}01 {n}40 >{it}/f" for n, it in enumerate(KINDS, 1)
    )
    sh(f"{'; '.join(each)}; git add -A; git commit -qm kinds")


def script(side):
    return "; ".join(f"(cd {kind}; {changes[side]})" for kind, changes in KINDS.items())


def sides(folder):
    found = []
    for path in sorted(it for it in folder.rglob("*") if not it.is_dir()):
        text = str(path.readlink()) if path.is_symlink() else path.read_text().rstrip("\0")
        if said := [line[:2] for line in text.splitlines() if not line.isdigit()]:
            found.append(f"{path.relative_to(folder)}: {' '.join(said)}")
    return ", ".join(found)


def test_each_way_settles_each_kind_and_undo_takes_it_back(box, sh, work, contents):
    work(f"{script(0)}; echo T >>lines")
    sh(script(1))
    before = contents()
    said = box.cli("apply", 1, code=1).stderr
    assert "apply 1 --on-conflict mine|task|markers" in said
    assert "continue 1 --sync" in said
    for column, way in enumerate(WAYS):
        box.cli("apply", 1, "--on-conflict", way)
        found = {kind: sides(box.project / kind) for kind in KINDS}
        assert found == {kind: row[column] for kind, row in EXPECTED.items()}
        assert sh("tail -1 lines") == "T\n"
        assert box.call("task.conflicts", id=1)["files"] == []
        box.call("task.undo", id=1, last=way == "task")
        assert contents() == before


def test_conflicts_are_listed_with_both_sides_and_settled_one_by_one(box, sh, work, contents):
    work(script(0))
    sh(script(1))
    before = contents()
    listed = {it["path"].split("/")[0]: it for it in box.call("task.conflicts", id=1)["files"]}
    assert listed.keys() == KINDS.keys()
    text = [listed["text"][side]["text"].split() for side in ("mine", "task")]
    assert [pair for pair in zip(*text, strict=True) if pair[0] != pair[1]] == [("M", "T")]
    kinds = {name: (it["mine"]["kind"], it["task"]["kind"]) for name, it in listed.items()}
    assert kinds["binary"] == ("binary", "binary")
    assert kinds["user-deleted"] == ("absent", "text")
    assert kinds["user-folder"] == ("folder", "text")
    assert listed["both-renamed"]["mine"]["path"] == "both-renamed/m"

    ways = {name: n % 3 for n, name in enumerate(KINDS)}
    choices = {listed[name]["path"]: WAYS[way] for name, way in ways.items()}
    with pytest.raises(Refused, match=r"conflicts with your changes in .*: text/f\."):
        box.call("task.apply", id=1, choices={p: it for p, it in choices.items() if p != "text/f"})
    assert contents() == before
    expected = {name: EXPECTED[name][way] for name, way in ways.items()}
    box.call("task.apply", id=1, choices=choices)
    assert {kind: sides(box.project / kind) for kind in KINDS} == expected
    box.call("task.undo", id=1)
    for name, way in ways.items():
        box.call("task.apply", id=1, paths=listed[name]["paths"], on_conflict=WAYS[way])
    assert {kind: sides(box.project / kind) for kind in KINDS} == expected
    assert box.call("task.status", id=1)["unapplied"] is False


def test_a_hold_names_the_ways_out_and_keeping_mine_can_be_reconsidered(box, sh, edit):
    worker = edit("echo T >tool", meanwhile="echo M >tool")
    assert hold(worker) == "conflicts"
    assert "--on-conflict mine|task|markers" in worker["held"]
    assert "Your side" in box.cli("apply", 1, "--on-conflict", "mine").stderr
    assert (sh("cat tool"), box.call("task.status", id=1)["held"]) == ("M\n", None)
    box.cli("undo", 1, "--yes")
    box.cli("apply", 1, "--on-conflict", "task")
    assert sh("cat tool") == "T\n"


def test_commits_that_conflict_stay_in_the_task(box, sh, work):
    work("echo T >tool; git commit -qam theirs")
    sh("echo M >tool; git commit -qam mine")
    assert "stay in the task" in box.cli("apply", 1, "--on-conflict", "task").stderr
    assert sh("cat tool; git log -1 --format=%s; git status -s") == "T\nmine\n M tool\n"


def test_no_choice_removes_a_repository_of_the_users(box, sh, work, contents):
    work("echo T >x")
    sh("git init -q x; echo M >x/file")
    before = contents()
    assert "cannot be written" in box.cli("apply", 1, "--on-conflict", "task", code=1).stderr
    assert contents() == before
    assert (box.project / "x/.git/HEAD").exists()
