"""Writing to a drive that takes several spellings for one name, and keeps no modes."""

import os
import unicodedata

import pytest

from agent_box_protocol.errors import BoxError
from agent_box_supervisor.changes.writing import linux
from tests.review.test_round_trip import tree
from tests.support import drives
from tests.support.writer import Scene

pytestmark = [
    pytest.mark.root,
    pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning"),
]
caseless = drives.caseless

UPPER = """echo 1 >Same; echo 2 >Édited; mkdir -p Src/In Empty Was-folder; echo 3 >Src/In/a
    echo 4 >Was-file; echo 5 >Was-folder/a"""
LOWER = """echo 1 >same; echo two >édited; mkdir -p src/in empty was-file; echo 3 >src/in/A
    echo 4 >was-file/a; echo 5 >was-folder"""


def texts(found):
    return {path: content for path, (_, content) in found.items()}


@pytest.mark.parametrize(("old", "new"), [(UPPER, LOWER), (LOWER, UPPER)], ids=["down", "up"])
def test_renames_that_change_only_the_case_killed_at_every_step(tmp_path, caseless, old, new):
    scene = Scene(tmp_path, old, new, drive=caseless)
    for step in scene.kills():
        # One direction is enough for a clean between the kill and the rollback.
        if old == LOWER:
            for temporary in [*scene.folder.rglob(".agent-box-*")]:
                temporary.unlink()
        scene.recover(killed_at=step % 19)
        expected = scene.new if scene.is_recorded() else scene.old
        assert texts(tree(scene.folder)) == texts(expected), step
    assert texts(tree(scene.folder)) == texts(scene.new)


@pytest.mark.parametrize(
    ("old", "new", "conflicts"),
    [
        ("touch README", "touch README; echo x >readme", {b"readme": b"README"}),
        ("touch README", "touch README readme", {b"readme": b"README"}),
        ("touch x", "touch x A a", {b"a": b"A"}),
        ("touch x", "mkdir D d; touch x D/1 d/2", {b"d": b"D", b"d/2": b"D"}),
        ("mkdir D; touch D/1", "mkdir D d; touch D/1 d/2", {b"d/2": b"D"}),
        ("mkdir D; touch D/1", "mkdir D d; touch D/2 d/1", {b"d/1": b"D"}),
        ("touch D", "mkdir d; touch D d/1", {b"d/1": b"D"}),
        ("mkdir D", "mkdir D; touch d", {b"d": b"D"}),
        ("touch Ab", "touch aB ab", {b"ab": b"aB"}),
    ],
)
def test_two_spellings_of_a_name_are_a_conflict(tmp_path, caseless, old, new, conflicts):
    scene = Scene(tmp_path, old, new, drive=caseless)
    scene.reset()
    assert scene.conflicts() == conflicts


def test_two_spellings_are_two_files_on_other_drives(tmp_path):
    scene = Scene(tmp_path, "touch README", "mkdir D d; touch README readme D/1 d/1")
    scene.reset()
    scene.write()
    assert tree(scene.folder) == scene.new


def test_a_renamed_folder_that_holds_more_of_the_users_is_a_conflict(tmp_path, caseless):
    scene = Scene(tmp_path, "mkdir D; touch D/1", "mkdir d; touch d/1", drive=caseless)
    scene.reset()
    (scene.folder / "D/mine").touch()
    assert scene.conflicts() == {b"d/1": b"D"}
    scene.set_aside = [b"D"]
    scene.write()
    assert {"d/1", "D.agent-box-kept/mine"} <= tree(scene.folder).keys()


def test_a_clash_that_the_plan_cannot_foresee_is_rolled_back(tmp_path, caseless):
    # No name here has a letter, so nothing shows beforehand that the drive ignores case.
    scene = Scene(tmp_path, "echo old >1", "echo new | tee 1 A >a", drive=caseless)
    scene.reset()
    with pytest.raises(BoxError, match="takes a and A for the same name") as raised:
        scene.write()
    assert raised.value.kind == "conflict"
    assert texts(tree(scene.folder)) == texts(scene.old)


def test_unicode_forms_that_the_drive_folds_are_one_name(tmp_path, monkeypatch):
    composed, decomposed = "\u00e9", "e\u0301"
    scene = Scene(tmp_path, f"touch {composed}", f"touch {composed} {decomposed}")
    scene.reset()

    def folding(at, real=linux.exists):
        return real((at[0], os.fsencode(unicodedata.normalize("NFC", os.fsdecode(at[1])))))

    monkeypatch.setattr(linux, "exists", folding)
    assert scene.conflicts() == {decomposed.encode(): composed.encode()}


def test_apply_and_undo_of_case_renames_and_a_mode(box, sh, caseless):
    sh(
        """git init -qb main; mkdir Src; echo precious | tee Button Src/a >tool; git add -A
        git -c user.name=U -c user.email=u@example.test commit -qm first""",
        caseless,
    )
    before = tree(caseless)
    script = "git mv Button button; git mv Src src; echo more >>src/a; chmod +x tool"
    worker = box.finish(argv=["sh", "-ec", script], worktree=True, cwd=str(caseless))
    box.cli("apply", worker["id"])
    assert sh("ls; cat button src/a", caseless) == "button\nsrc\ntool\nprecious\nprecious\nmore\n"
    box.cli("undo", worker["id"], "--yes")
    assert tree(caseless) == before


def test_the_modes_in_gits_index_hold_where_every_file_looks_executable(box, sh, caseless):
    sh(
        """git config --global user.name U; git config --global user.email u@example.test
        git init -qb main; echo a | tee text >tool; git add -A; git add --chmod=+x tool
        git commit -qm first; echo draft >>text""",
        caseless,
    )
    script = "echo b | tee -a text tool new script; git add --chmod=+x script"
    box.finish(script, worktree=True, uncommitted=True, cwd=str(caseless))
    assert "old mode" not in box.cli("diff", 1).stdout
    box.cli("apply", 1, "--branch", "it")
    assert sh("git ls-tree it | awk '{print $4 FS $1}' | tr ' ' :", caseless).split() == [
        *("new:100644", "script:100755", "text:100644", "tool:100755")
    ]
