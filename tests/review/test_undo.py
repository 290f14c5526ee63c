"""A default task: `diff`, `undo`, and `apply` after it."""

import os
import shutil
from contextlib import closing

import pytest

from tests.review.answers import changed, hold
from tests.support.rpc import Refused
from tests.support.scenes import GATE, open_gate, stub_profile
from tests.support.terminal import Terminal

pytestmark = pytest.mark.usefixtures("repo")


@pytest.mark.fast
def test_uncommitted_and_ignored_work_comes_back_and_later_edits_stay(box, sh, edit):
    sh("echo hush >secret.log; chmod 600 secret.log; echo draft >notes; sed -i s/^1$/one/ lines")
    worker = edit("sed -i s/^one$/ONE/ lines; rm notes secret.log .gitignore; echo new >new")
    assert worker["changes"] == {"files": 4, "added": 2, "removed": 3, "ignored": 1}
    assert "hush" not in box.cli("diff", 1).stdout
    sh("sed -i s/^20$/mine/ lines")
    assert "restore  notes" in box.cli("undo", 1, code=1).stdout
    assert not (box.project / "notes").exists()
    box.cli("undo", 1, "--yes")
    assert sh("sed -n '1p;$p' lines; cat notes secret.log; stat -c %a secret.log").split() == [
        *("one", "mine", "draft", "hush", "600")
    ]
    assert box.call("task.status", id=1)["applied"] == "none"
    assert box.call("task.undo", id=1)["files"] == []
    box.cli("apply", 1)
    assert sh("sed -n '1p;$p' lines; ls").split() == [
        *("ONE", "mine", "gone", "lines", "new", "secret.log", "sub", "tool")
    ]


def test_an_agent_has_a_private_copy_and_a_command_has_none_unless_asked(box):
    stub_profile(box)
    told = box.cli("run", "RUN echo x >>lines; mkdir __pycache__; touch __pycache__/{a,b}").stderr
    assert "M lines  +1 -0\n1 file, +1 -0 · 1 ignored\n" in told
    assert "agent-box undo 1" in told
    box.cli("run", "--no-snapshot", "RUN touch a")
    box.cli("run", "--", "touch", "b")
    for task in (2, 3):
        assert "--snapshot" in box.cli("undo", task, code=2).stderr


def test_a_conflict_changes_nothing_and_keep_both_sets_yours_aside(box, sh, edit, contents):
    edit("sed -i s/^3$/theirs/ lines; rm gone; touch new")
    sh("sed -i s/^theirs$/mine/ lines")
    before = contents()
    assert "lines" in box.cli("undo", 1, "--yes", code=1).stderr
    assert contents() == before
    assert "lines.agent-box-kept" in box.cli("undo", 1, "--yes", "--keep-both").stderr
    assert sh("git status --porcelain; grep mine lines.*") == "?? lines.agent-box-kept\nmine\n"


def test_by_path_from_wherever_one_stands(box, sh, edit):
    edit("echo x >>lines; echo x >>sub/file; mkdir -p deep/er; echo x >deep/er/new")
    sub = box.project / "sub"
    assert "sub/file" in box.cli("diff", 1, "--stat", ".", cwd=sub).stdout
    assert "lines" not in box.cli("diff", 1, "--", "sub", cwd=box.root).stdout
    box.cli("undo", 1, "file", "../deep/er/new", "-y", cwd=sub)
    assert sh("git status --porcelain; ls -d deep 2>/dev/null || :") == " M lines\n"
    assert box.call("task.status", id=1)["applied"] == "some"
    assert "typo" in box.cli("undo", 1, "lines", "typo", "-y", code=2).stderr
    assert "not a path inside" in box.cli("diff", 1, "/etc", code=2).stderr


def test_what_the_user_does_between_workers_is_not_the_tasks(box, sh):
    stub_profile(box)
    box.cli("run", "RUN sed -i s/^1$/first/ lines")
    sh("sed -i s/^10$/mine/ lines; touch own")
    box.cli("continue", 1, "RUN sed -i s/^20$/second/ lines")

    def added(*flags):
        return [it for it in box.cli("diff", 1, *flags).stdout.split("\n")[4:] if it[:1] == "+"]

    assert (added(), added("--last")) == (["+first", "+second"], ["+second"])
    box.cli("undo", 1, "-y")
    assert sh("git diff -U0 | tail -n2; ls own") == "-10\n+mine\nown\n"


@pytest.mark.parametrize("where", [{"snapshot": True}, {"worktree": True}])
def test_files_of_the_set_up_and_the_check_are_not_its_work(box, sh, where):
    check = "touch report; sed -i s/ugly/neat/ lines"
    box.finish("echo ugly >>lines", setup="touch prepared", check=check, **where)
    assert changed(box) == ["lines"]
    assert "+neat" in box.cli("diff", 1).stdout
    box.cli("undo", 1, "-y")
    assert sh("git diff") == ""


def test_removing_an_ignore_rule_never_makes_old_files_the_workers(box, sh, edit):
    sh("printf 'data/\nbig\n' >>.gitignore; mkdir data; touch data/precious; truncate -s 2M big")
    edit("rm .gitignore; echo more >>big")
    assert changed(box) == [".gitignore"]
    box.cli("undo", 1, "-y")
    assert sh("ls data; stat -c %s big") == "precious\n2097152\n"


def test_ignore_rules_come_from_everywhere_that_git_takes_them(box, sh, edit):
    sh("""mkdir -p ~/.config/git; echo global >~/.config/git/ignore; echo local >>.git/info/exclude
        printf '\\xef\\xbb\\xbfnear\\r\\n!wanted.log\\r\\n' >sub/.gitignore
        echo 1 >sub/tracked.log; git add -f sub/tracked.log""")
    edit("touch global local near x.log wanted.log; echo 2 >tracked.log", cwd=f"{box.project}/sub")
    assert changed(box) == ["tracked.log", "wanted.log"]


@pytest.mark.parametrize("where", [".", "sub"])
def test_git_takes_the_patch_of_a_task_in_a_subfolder(box, sh, edit, where):
    edit("echo more >>file", cwd=f"{box.project}/sub")
    (box.root / "patch").write_text(box.cli("diff", 1).stdout)
    box.cli("undo", 1, "-y")
    assert sh(f"git -C {where} apply {box.root}/patch; cat sub/file") == "inner\nmore\n"


def test_a_folder_that_is_no_repository_and_one_that_is_ignored(box, sh, edit):
    sh("mkdir ~/plain build.log; echo a | tee ~/plain/a >build.log/a")
    for task, folder in enumerate((box.user_home / "plain", box.project / "build.log"), 1):
        edit("echo b >a", cwd=str(folder))
        assert changed(box, task) == ["a"]
        box.cli("undo", task, "-y")
        assert (folder / "a").read_text() == "a\n"


def test_removing_all_that_it_can_reach(box, sh, contents):
    sh("echo uncommitted >>lines; echo key >x.log; mkdir node_modules; touch node_modules/lib")
    metadata = "find .git -type f -exec cksum {} + | sort"
    before = contents(), sh(metadata)
    box.finish("rm -rf ./* ./.[!.]*; true", snapshot=True)
    assert sh("ls") == "node_modules\nx.log\n"
    box.cli("undo", 1, "-y")
    assert (contents(), sh(metadata)) == before


def test_a_large_file_comes_and_goes(box, sh, edit):
    edit("truncate -s 70M huge; rm gone")
    assert (box.project / "huge").stat().st_size == 70 * 2**20
    box.cli("undo", 1, "-y")
    assert sh("git status --porcelain") == ""


def test_what_others_write_meanwhile_is_neither_in_the_diff_nor_undone(box, sh, edit):
    first = box.start(f"sed -i s/^1$/first/ lines; touch one; echo ready; {GATE}", snapshot=True)
    box.await_output(first, "ready")
    edit("sed -i s/^9$/second/ lines; touch two")
    sh("echo mine >>lines; touch notes")
    open_gate(box)
    box.call("worker.wait", id=first)
    assert changed(box) == ["lines", "one"]
    assert sh("grep '[a-z]' lines").split() == ["first", "second", "mine"]
    box.cli("undo", 1, "-y")
    assert sh("grep '[a-z]' lines; git ls-files -o").split() == ["second", "mine", "notes", "two"]


def test_a_worker_that_died_with_its_supervisor_is_held_and_can_be_applied(box, sh):
    box.await_output(box.start("rm gone; echo ready; sleep 999", snapshot=True), "ready")
    box.kill_supervisor()
    assert changed(box) == ["gone"]
    assert (hold(box.call("task.status", id=1)), sh("git status -s")) == ("cut_short", "")
    box.cli("apply", 1)
    assert sh("git status -s") == " D gone\n"
    box.cli("undo", 1, "-y")
    assert sh("git status -s") == ""


def test_on_a_branch_without_the_work_it_does_nothing_and_still_works_later(box, sh, edit):
    sh("git switch -qc feature")
    edit("echo 21 >>lines; touch new; rm gone")
    sh("git add -A; git commit -qm accepted; git switch -q main")
    assert box.call("task.undo", id=1)["files"] == []
    sh("git switch -q feature")
    box.call("task.undo", id=1)
    assert sh("git add -A; git diff --cached main") == ""


@pytest.mark.parametrize("accept", ["true", "git add -A; git commit -qm accepted"])
def test_the_latest_worker_alone_and_then_the_rest(box, sh, edit, contents, accept):
    start = contents()
    edit("echo good >new; sed -i s/^1$/good/ lines")
    sh(accept)
    first = contents()
    box.cli("exec", 1, "--", "sh", "-c", "echo bad | tee -a new lines >more; rm gone")
    second = contents()
    box.call("task.undo", id=1, last=True)
    assert contents() == first
    assert box.call("task.undo", id=1, last=True)["files"] == []
    box.call("task.apply", id=1)
    assert contents() == second
    box.call("task.undo", id=1)
    assert contents() == start


def test_a_follow_up_does_not_bring_back_what_was_undone(box, sh, edit):
    edit("touch unwanted wanted")
    box.call("task.undo", id=1, paths=["unwanted"])
    box.cli("exec", 1, "--", "sh", "-c", "test ! -e unwanted && touch more")
    assert sh("git ls-files -o").split() == ["more", "wanted"]
    assert box.call("task.apply", id=1)["files"] == ["unwanted"]
    box.cli("exec", 1, "--", "test", "-e", "unwanted")


def test_held_work_outlasts_an_undo_of_what_it_builds_on(box, sh):
    stub_profile(box)
    box.cli("run", "RUN echo one >>tool")
    box.cli("continue", 1, "RUN echo two >>tool\nFAIL no", code=1)
    box.call("task.undo", id=1)
    assert sh("cat tool") == "tool\n"
    box.cli("continue", 1, "RUN echo three >>tool")
    assert sh("cat tool").split() == ["tool", "one", "two", "three"]


@pytest.mark.parametrize(
    ("theirs", "yours", "follow_up"),
    [
        ("git mv gone moved; echo junk >junk; git add junk", "true", None),
        ("git mv gone moved; echo junk >junk", "git add -A", None),
        ("echo one >>tool; echo junk >junk", "git add -A", "echo two | tee -a tool junk"),
        ("sed -i s/^1$/one/ lines", "git add -A; echo mine >>lines", None),
    ],
)
def test_nothing_of_the_task_is_left_staged(box, sh, edit, theirs, yours, follow_up):
    edit(theirs)
    sh(f"{yours}; echo mine >mine; git add mine")
    if follow_up:
        box.cli("exec", 1, "--", "sh", "-c", follow_up)
    box.call("task.undo", id=1)
    assert sh("git diff --cached --name-only") == "mine\n"


@pytest.mark.parametrize("script", ["git restore .", "git reset -q --hard", "echo x >>tool"])
def test_what_the_user_had_staged_stays_staged(box, sh, edit, script):
    sh("echo staged >>tool; git add tool; echo unstaged >>tool")
    before = sh("git diff --cached; git diff")
    edit(script)
    box.call("task.undo", id=1)
    assert sh("git diff --cached; git diff") == before


def test_another_folder_at_the_same_path_is_left_alone_and_a_copy_is_not(box, sh, edit):
    edit("rm gone")
    shutil.move(box.project, box.user_home / "moved")
    box.project.mkdir()
    with pytest.raises(Refused, match="another has its path"):
        box.call("task.undo", id=1)
    assert os.listdir(box.project) == []
    sh("cp -a ~/moved/. .")
    box.cli("undo", 1, "-y")
    assert (box.project / "gone").exists()


def test_prune_really_removes_the_copies(box, sh, edit):
    secret = os.urandom(40).hex()
    sh(f"echo {secret} >key.log; head -c 900000 /dev/urandom >noise.log")
    edit("rm key.log noise.log")
    box.call("worker.wait", id=box.start("touch new", snapshot=True), take=False)
    (store,) = (box.home / "snapshots").iterdir()
    assert f"Snapshots of {box.project}" in box.cli("prune", "--older-than", "0s", "-y").stdout
    assert store.stat().st_size < 100_000
    assert "pruned" in box.cli("undo", 1, code=2).stderr
    status = box.cli("status", 1).stdout
    assert ("pruned" in status, "agent-box undo" in status) == (True, False)
    assert changed(box, 2) == ["new"]
    box.cli("done", 2)
    box.cli("prune", "--older-than", "0s", "-y")
    assert not store.exists()


def test_no_worker_sees_the_store(box, edit):
    edit("touch new")
    assert box.stdout(f"ls -A {box.home} 2>/dev/null || :", rw=[str(box.user_home)]) == ""


def test_on_a_terminal_it_is_coloured_paged_and_harmless(box, edit):
    edit(r"printf '\033]0;title\007\n' >new")
    with closing(Terminal(box)) as terminal:
        terminal.run("PAGER='sed s/^/paged:/' agent-box diff 1")
        terminal.expect("paged:+\\x1b]0;title\\x07", "[exit 0]")
        assert "\x1b[32m" in terminal.screen(colours=True)
        assert terminal.title() != "title"
        terminal.run("agent-box undo last")
        terminal.expect("remove  new", "[y/N]")
        terminal.type("y")
        terminal.expect("Undone.")
    assert not (box.project / "new").exists()
