"""`apply`, through a real supervisor."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.rpc import Refused

pytestmark = pytest.mark.usefixtures("repo")


def apply(box, worker):
    return box.call("task.apply", id=worker["id"])["files"]


def lines(box):
    return (box.project / "lines").read_text().split()


def test_everything_arrives_and_without_commits_git_is_left_alone(box, sh, work, contents):
    worker = work(r"""sed -i 3d lines; git add lines; rm -r sub gone; echo file >sub
        mkdir gone; echo new >gone/new; chmod +x tool; head -c 999 /dev/urandom >'*'
        ln -s /etc/passwd link; echo odd >$'\xff\n-x'""")
    metadata = "find .git -type f -exec cksum {} + | sort"
    before = sh(metadata)
    expected = ["*", "gone", "gone/new", "lines", "link", "sub", "sub/file", "tool", "\\xff\n-x"]
    assert apply(box, worker) == expected
    assert contents() == contents(worker["cwd"])
    assert sh(metadata) == before
    assert box.call("task.status", id=worker["id"])["history"][-1]["kind"] == "applied"
    assert "already applied" in box.cli("apply", worker["id"], code=1).stderr


def test_two_workers_and_the_user_can_change_one_file(box, sh, work):
    first, second = work("sed -i s/^3$/first/ lines"), work("sed -i s/^5$/second/ lines")
    sh("sed -i s/^1$/mine/ lines; chmod +x lines")
    assert apply(box, first) == apply(box, second) == ["lines"]
    assert lines(box)[:5] == ["mine", "2", "first", "4", "second"]
    assert os.access(box.project / "lines", os.X_OK)


@pytest.mark.parametrize(
    ("theirs", "yours", "named"),
    [
        ("sed -i s/^3$/a/ lines", "sed -i s/^3$/b/ lines", "lines"),
        ("rm gone", "echo more >>gone", "gone"),
        ("echo more >>gone", "rm gone", "gone"),
        ("echo a >x", "echo b >x", "x"),
        (r"printf 'a\0' >>lines", "sed -i 1d lines", "lines"),
        ("echo a >x.log; git add -f x.log", "echo precious >x.log", "x.log"),
        ("echo a >x.log; git add -f x.log", "git init -q x.log", "x.log"),
        ("mkdir x.log; touch x.log/y; git add -f x.log", "echo precious >x.log", "x.log/y"),
        ("mkdir v; echo a >v/x", "git init -q v; echo x >v/.gitignore; echo mine >v/x", "v/x"),
        ("rm -r sub; touch sub", "echo precious >sub/mine.log", "sub"),
        ("mkdir out; touch out/x", "ln -s .. out", "out/x"),
    ],
)
def test_a_conflict_is_named_and_nothing_changes(box, sh, work, contents, theirs, yours, named):
    worker = work(f"echo new >a-first; echo new >tool; {theirs}")
    sh(yours)
    before = contents(), sorted(os.listdir(box.user_home))
    with pytest.raises(Refused, match=named) as refusal:
        apply(box, worker)
    assert (refusal.value.kind, refusal.value.data["files"]) == ("conflict", [named])
    assert (contents(), sorted(os.listdir(box.user_home))) == before


def test_a_follow_up_brings_the_rest(box, sh):
    agent = """if [ -e draft ]; then rm draft; sed -i s/^first$/second/ lines; touch new
        else touch draft; sed -i s/^3$/first/ lines; echo theirs >tool; fi
        echo '{"type": "system", "subtype": "init", "session_id": "one"}'
        echo '{"type": "result", "subtype": "success", "is_error": false, "result": "ok"}'"""
    box.script("claude", agent)
    box.cli("create", "mine", "--type", "cc")
    worker = box.finish(profile="mine", prompt="Edit", worktree=True)
    assert apply(box, worker) == ["draft", "lines", "tool"]
    sh("sed -i s/^1$/mine/ lines; echo mine >tool; git add -A; git commit -qm reviewed")
    box.cli("continue", worker["id"])
    assert apply(box, worker) == ["draft", "lines", "new"]
    assert lines(box)[:3] == ["mine", "2", "second"]
    assert sh("cat tool; ls draft new 2>/dev/null || :") == "mine\nnew\n"


def test_changes_that_the_user_threw_away_can_be_applied_again(box, sh, work):
    worker = work("echo 21 >>lines; touch new; rm gone")
    assert apply(box, worker) == ["gone", "lines", "new"]
    sh("git checkout -q .; git clean -qf")
    assert apply(box, worker) == ["gone", "lines", "new"]


@pytest.mark.parametrize(
    "scene",
    [
        "sed -i 's/$/\r/' lines gone tool sub/file .gitignore",
        "echo '* eol=crlf' >.gitattributes; git add .; git commit -qm a; rm lines; git restore .",
    ],
)
def test_a_checkout_with_crlf_keeps_it(box, sh, work, scene):
    sh(scene)
    assert apply(box, work("sed -i s/^2/X/ lines")) == ["lines"]
    assert (box.project / "lines").read_bytes().startswith(b"1\r\nX\r\n3\r\n")


def test_a_repository_that_holds_our_state(box, sh, work):
    box.home = box.project / "state"
    box.env["AGENT_BOX_HOME"] = str(box.home)
    assert apply(box, work("touch new")) == ["new"]
    with pytest.raises(Refused):
        apply(box, work("mkdir -p state; echo 'on_finish = \"x\"' >state/config.toml"))
    assert not (box.home / "config.toml").exists()


def test_unapplied_work_is_never_lost_in_silence(box, work):
    prune = ("prune", "--older-than", "0s", "--yes")
    number = work("echo new >new")["id"]
    assert f"#{number} is spared" in box.cli(*prune).stderr
    box.cli("apply", number)
    box.cli("exec", number, "--", "touch", "later")
    assert "not applied" in box.cli("done", number).stderr
    assert f"#{number} is spared" in box.cli(*prune).stderr
    assert "would be lost" in box.cli(*prune, "--unapplied").stderr
    assert not (box.home / "workers/1").exists()


def test_a_dropped_task_is_pruned_with_its_work(box, work):
    work("echo new >new")
    box.cli("reopen", 1)
    assert "will remove" in box.cli("drop", 1).stderr
    box.cli("prune", "--older-than", "0s", "--yes")
    assert not (box.home / "workers/1").exists()


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("git switch -qc side; touch b; git add b; git commit -qm b; git switch -q main", "side"),
        ("echo x >>lines; git stash -q", "stash"),
    ],
)
def test_work_that_is_not_checked_out_is_named_and_spared(box, work, script, named):
    work(script)
    assert named in box.cli("diff", 1).stderr
    assert "is spared" in box.cli("prune", "--older-than", "0s", "--yes").stderr


def test_modes_and_the_umask_are_kept(box, sh, work):
    sh("chmod 600 lines")
    work("echo 21 >>lines; chmod +x tool; mkdir made; touch made/new")
    sh("chmod 600 tool")
    box.cli("apply", 1, umask=0o027)
    assert sh("stat -c %a lines tool made made/new").split() == ["600", "700", "750", "640"]


def test_undo_takes_an_apply_out_and_leaves_what_the_user_had(box, sh, work, contents):
    work("sed -i s/^3$/theirs/ lines; echo same >both; rm gone; mkdir made; touch made/new")
    sh("echo same >both; sed -i s/^9$/mine/ lines")
    before = contents()
    box.cli("apply", 1, "lines", "made")
    assert box.call("task.status", id=1)["applied"] == "some"
    box.cli("apply", 1)
    box.cli("undo", 1, "--yes")
    assert contents() == before
    assert not (box.project / "made").exists()
    assert box.call("task.status", id=1)["unapplied"] is True


@pytest.mark.parametrize(
    ("script", "arrives"),
    [
        ("mkdir out.log; mv gone out.log/kept; touch out.log/noise", ["gone", "out.log/kept"]),
        ("mkdir out.log; mv gone out.log; echo x >>out.log/gone", ["gone", "out.log/gone"]),
        ("rm gone; git init -q gone; echo x >gone/x", ["gone", "gone/x"]),
        ("echo x >git~1; mkdir .GIT; echo x >.GIT/y", [".GIT/y", "git~1"]),
        ("touch lines; echo x >noise.log", []),
    ],
)
def test_the_right_changes_arrive(box, work, script, arrives):
    worker = work(script)
    assert apply(box, worker) == arrives
    assert bool(worker["changes"]["files"]) == bool(box.cli("diff", 1).stdout) == bool(arrives)


def test_ignoring_an_applied_file_does_not_delete_it(box, work):
    apply(box, worker := work("echo x >local"))
    box.cli("exec", 1, "--", "sh", "-c", "echo local >>.gitignore")
    assert apply(box, worker) == [".gitignore"]


def test_a_second_apply_brings_the_whole_change(box, sh, work):
    apply(box, worker := work("sed -i s/^3$/first/ lines"))
    sh("git checkout -q lines; sed -i s/^10$/mine/ lines")
    box.cli("exec", 1, "--", "sed", "-i", "s/^20$/second/", "lines")
    apply(box, worker)
    assert {"first", "mine", "second"} < set(lines(box))


def test_a_file_added_by_force_in_a_sha256_repository(box, sh, work):
    sh("rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm first")
    assert apply(box, work("touch a.log b.log; git add -f a.log")) == ["a.log"]


def test_a_sparse_checkout(box, sh, work):
    sh("mkdir far; echo x >far/file; git add far; git commit -qm far; git sparse-checkout set sub")
    assert apply(box, work("git sparse-checkout set far")) == []
    moved = work("git sparse-checkout add far; git mv far/file moved")
    with pytest.raises(Refused, match=r"far/file.*--branch"):
        apply(box, moved)
    box.cli("apply", moved["id"], "--branch", "it")
    assert sh("git diff --name-status main it") == "R100\tfar/file\tmoved\n"


def test_no_change_is_not_an_error(box, work):
    assert apply(box, work("git commit -qm nothing --allow-empty")) == []


def test_more_requests_at_once_than_there_are_threads_are_all_answered(box, edit, work):
    edit("echo x >>lines")
    work("touch new")
    with box.connect() as rpc:
        asked = [rpc.send("task.changes", id=1 + number % 2) for number in range(60)]
        assert [rpc.result(it)["totals"]["files"] for it in asked] == [1] * 60


def test_refused_while_the_worker_runs(box):
    worker = box.start("touch new; echo ready; sleep 999", worktree=True)
    box.await_output(worker, "ready")
    assert "b/new" in box.cli("diff", worker).stdout
    with pytest.raises(Refused) as refusal:
        box.call("task.apply", id=worker)
    assert refusal.value.kind == "still_running"


def test_a_repository_that_has_moved(box, work):
    worker = work("touch new")
    box.project.rename(box.user_home / "moved")
    box.project.symlink_to("moved")
    with pytest.raises(Refused, match="no longer there"):
        apply(box, worker)


@pytest.mark.root
def test_a_disk_that_fills_up_leaves_everything_as_it_was(box, sh, work, contents):
    small = box.user_home / "small"
    small.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", small], check=True)
    try:
        sh(f"cp -a . {small}")
        script = "rm gone; echo new >lines; head -c 2000000 /dev/urandom >middle; echo new >tool"
        worker = work(script, cwd=str(small))
        before = contents(small)
        with pytest.raises(Refused, match="Nothing was applied"):
            apply(box, worker)
        assert contents(small) == before
        assert Path(worker["cwd"], "middle").exists()
    finally:
        subprocess.run(["umount", "-l", small], check=True)


@pytest.mark.parametrize(
    ("convert", "ending"),
    [
        ("git config core.autocrlf true", b"\n"),
        ("echo '* text eol=crlf' >.gitattributes; git add .; git commit -qm crlf", b"\n"),
        ("git config core.autocrlf input; sed -i 's/$/\\r/' lines gone; git add .", b"\r\n"),
    ],
)
def test_a_clone_whose_line_endings_git_converted(box, sh, work, contents, convert, ending):
    sh(convert)
    before = contents()
    work("sed -i s/^3/three/ lines; rm gone")
    assert box.call("task.apply", id=1)["files"] == ["gone", "lines"]
    wanted = [b"three" if number == 3 else b"%d" % number for number in range(1, 21)]
    assert (box.project / "lines").read_bytes() == ending.join([*wanted, b""])
    box.cli("undo", 1, "-y")
    assert contents() == before
