"""What the command line says of a private copy's changes: applied, held or taken back."""

import json

import pytest

from tests.support.box import eventually
from tests.support.scenes import GATE, ended, git, open_gate, repository, stub_profile

REASON = "Nothing was applied, because the task changed what programs obey unasked: .envrc."
COMMIT = "git -c user.name=A -c user.email=a@example.invalid commit -q"


@pytest.fixture(autouse=True)
def _profile(box):
    stub_profile(box)


def test_work_that_ends_well_is_applied_and_the_way_back_is_named(box):
    said = box.cli("run", "RUN echo new >b.txt").stderr
    assert "`agent-box undo 1` takes them back.\nNext " in said
    assert "held" not in said
    assert (box.project / "b.txt").read_text() == "new\n"
    assert box.json("tasks")[0]["workspace"] == "copy"


def test_a_hold_shows_wherever_the_task_does(box):
    box.configure(on_finish="cat >given.part && mv given.part given")
    box.cli("run", "-d", "RUN touch .envrc")
    ended(box, 1)
    listed = box.cli("inbox")
    assert "· held" in listed.stdout
    assert f"#1: {REASON}" in listed.stderr
    assert box.cli("wait", 1, code=3).stderr.endswith("take it with: agent-box apply 1\n")
    assert box.json("wait", 1, code=3)["held_message"]["code"] == "holds.obeyed_files"
    assert "done · held" in box.cli("tasks").stdout
    assert "· held" in box.cli("status").stdout
    details = box.cli("status", 1).stdout
    assert (REASON in details, "not in your folder" in details) == (True, True)
    assert "改动没有应用" in box.cli("status", 1, env={"AGENT_BOX_LANG": "zh"}).stdout
    eventually((given := box.user_home / "given").exists)
    assert REASON in json.loads(given.read_text())["held"]

    box.cli("apply", 1)
    assert "held" not in box.cli("wait", 1).stderr + box.cli("tasks").stdout


def test_a_follow_up_is_held_until_the_reason_is_gone(box):
    said = box.cli("run", "RUN touch .envrc good", code=3).stderr
    assert (REASON in said, "undo" in said) == (True, False)
    assert REASON in box.cli("continue", 1, "hi", code=3).stderr
    assert REASON in box.cli("exec", 1, "--", "touch", "more").stderr
    assert not (box.project / "good").exists()
    assert "are now in your folder" in box.cli("continue", 1, "RUN rm .envrc").stderr
    assert sorted(path.name for path in box.project.iterdir()) == ["good", "more"]
    assert box.json("wait", 1)["held"] is None


def test_a_failed_worker_keeps_its_exit_code_and_its_file_can_be_read(box):
    said = box.cli("run", "RUN echo half >b.txt\nFAIL broke", code=1).stderr
    assert "Nothing was applied, because #1 did not finish well" in said
    assert box.cli("files", 1, "b.txt").stdout == "half\n"
    assert not (box.project / "b.txt").exists()


def test_a_held_task_is_never_closed_in_passing(box):
    box.cli("run", "RUN touch .envrc", code=3)
    box.cli("run", "--snapshot", "--", "touch", ".envrc", code=3)
    assert "Left open" in box.cli("done", "--seen").stderr
    assert [task["id"] for task in box.json("tasks")] == [2, 1]
    assert "`prune` will spare" in box.cli("done", 1).stderr
    assert "`prune` will remove" in box.cli("drop", 2).stderr


def test_two_agents_share_a_folder_and_their_diffs_grow_meanwhile(box):
    for number in (1, 2):
        job = f"RUN echo {number} >file{number}; {GATE}"
        assert box.json("run", "-d", job)["warnings"] == []
    eventually(lambda: box.cli("diff", 1, "--stat").stdout.split()[:2] == ["A", "file1"])
    assert "agent-box diff 2" in box.cli("status", 2).stdout
    assert list(box.project.iterdir()) == []
    open_gate(box)
    assert [worker["warnings"] for worker in box.json("wait", 1, 2)] == [[], []]
    box.cli("undo", 1, "--yes")
    assert [path.name for path in box.project.iterdir()] == ["file2"]


def test_undo_last_takes_back_the_follow_up_alone(box):
    box.cli("run", "RUN echo good >b.txt")
    box.cli("continue", 1, "RUN echo bad >>b.txt")
    assert "the latest worker of task #1" in box.cli("undo", 1, "--last", "--yes").stdout
    assert (box.project / "b.txt").read_text() == "good\n"


def test_a_commit_with_no_file_is_asked_about_and_named(box):
    repository(box)
    git(box, "branch", "-M", "trunk")

    def tip():
        return git(box, "rev-parse", "HEAD").stdout.decode()[:12]

    first = tip()
    box.cli("run", f"RUN {COMMIT} --allow-empty -m Second")
    second = tip()
    assert f"the branch trunk: from {second} to {first}" in box.cli("undo", 1, code=1).stdout
    assert tip() == second
    assert "Undone" in box.cli("undo", 1, "--yes").stdout
    assert f"the branch trunk: from {first} to {second}" in box.cli("apply", 1).stdout


def test_an_ignored_file_is_applied_when_it_is_named(box):
    (box.project / ".gitignore").write_text("results/\n")
    repository(box)
    assert "results" in box.cli("run", "RUN mkdir results; echo 1 >results/a.csv").stderr
    assert not (box.project / "results").exists()
    assert box.cli("files", 1, "results/a.csv").stdout == "1\n"
    assert "results/a.csv" in box.cli("apply", 1, "results/a.csv").stdout
    assert (box.project / "results/a.csv").read_text() == "1\n"


def test_explain_does_not_say_that_an_agent_writes_the_folder(box):
    said = box.cli("run", "--explain").stdout
    assert f"a private copy of {box.project}\n" in said
    assert "without the secrets" in said
    assert str(box.project) not in box.json("run", "--explain")["write"]
    assert "your real .env" in box.cli("run", "--explain", "--secrets").stdout
    assert "private copy" not in box.cli("run", "--explain", "--no-snapshot").stdout
