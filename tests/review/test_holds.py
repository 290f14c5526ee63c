"""Each reason for which a default task is not applied, and the ways to go on from there."""

import pytest

from tests.review.answers import changed, hold, warned
from tests.support.rpc import Refused
from tests.support.scenes import GATE, open_gate, stub_profile

pytestmark = pytest.mark.usefixtures("repo")

THEIRS, YOURS = "sed -i s/^5$/theirs/ lines; touch new", "sed -i s/^5$/mine/ lines"


def held(box):
    return hold(box.call("task.status", id=1))


@pytest.fixture
def conflicting(box, sh):
    """Has an agent's task end while the user's script has changed the folder."""

    def run(theirs=THEIRS, yours=YOURS, options=(), cwd=box.project):
        stub_profile(box)
        prompt = f"RUN {theirs}; echo ready; {GATE}"
        number = int(box.cli("run", "-d", *options, prompt, cwd=cwd).stdout)
        with box.connect() as rpc:
            rpc.send("worker.watch", id=number)
            rpc.until(lambda _: "ready" in str(rpc.notes))
        sh(yours, cwd)
        open_gate(box)
        box.cli("wait", number, code=3)
        assert held(box) == "conflicts"

    return run


def test_nothing_arrives_while_it_runs_or_after_a_cancel(box, sh):
    box.start("echo half >tool; git commit -qam half; echo ready; sleep 999", snapshot=True)
    box.await_output(1, "ready")
    state = "git status -s; git log --format=%s"
    assert (sh(state), changed(box)) == ("first\n", ["tool"])
    box.call("worker.cancel", id=1)
    assert hold(box.call("worker.wait", id=1)) == "did_not_end_well"
    assert (sh(state), changed(box)) == ("first\n", ["tool"])
    box.call("task.apply", id=1)
    assert (sh(state), held(box)) == ("half\nfirst\n", None)


@pytest.mark.parametrize(
    ("script", "params", "reason"),
    [
        ("false", {}, "did_not_end_well"),
        ("true", {"check": "false"}, "check_did_not_pass"),
        ("git switch -qc side", {}, "ended_on_other_branch"),
        ("git switch -qd", {}, "ended_on_other_branch"),
        ("git stash -q -- tool", {}, "stashed"),
        ("git stash -qu -- notes", {}, "stashed"),
        ("touch .envrc; git add .envrc; git commit -qm x; git rm -q .envrc", {}, "obeyed_files"),
    ],
)
def test_a_held_task_changes_nothing_until_it_is_applied(box, sh, contents, script, params, reason):
    sh("echo mine >>tool; mkdir notes; echo draft >notes/a")
    before = contents(), sh("git for-each-ref")
    worker = box.finish(f"touch new; {script}", snapshot=True, **params)
    assert (hold(worker), held(box)) == (reason, reason)
    assert "agent-box apply 1" in worker["held"]
    with pytest.raises(Refused, match="Nothing was applied, because"):
        box.call("task.apply", id=1, cautious=True)
    assert (contents(), sh("git for-each-ref")) == before
    assert "new" in box.call("task.apply", id=1, force="check" in params)["files"]
    assert (held(box), box.call("worker.wait", id=1)["held"]) == (None, None)


def test_a_task_with_nothing_to_apply_is_not_held(box):
    assert hold(box.finish("false", snapshot=True)) is None


def test_a_stash_that_was_popped_holds_nothing(box, sh, edit):
    sh("echo mine >>tool")
    assert hold(edit("git stash -q; touch new; git stash pop -q; echo theirs >>tool")) is None


def test_work_left_in_a_stash_comes_back_with_the_follow_up_that_is_advised(box, sh):
    stub_profile(box)
    sh("echo mine >>tool")
    told = box.cli("run", "RUN git stash -q; touch new", code=3).stderr
    assert 'agent-box continue 1 "Pop the stash."' in told
    box.cli("continue", 1, "RUN git stash pop -q")
    assert (held(box), sh("cat tool; git ls-files -o")) == (None, "tool\nmine\nnew\n")


def test_the_user_has_switched_branch(box, sh, edit):
    worker = edit("echo x >>tool; git commit -qam x", meanwhile="git switch -qc other")
    assert (hold(worker), sh("git status -s")) == ("user_switched_branch", "")
    assert warned(box.call("task.apply", id=1)) == ["commits.stay"]
    assert (held(box), sh("git status -s; git log --all --format=%s")) == (None, " M tool\nfirst\n")


def test_a_merge_of_its_own_is_left_unresolved(box, sh, edit):
    sh("git switch -qc side; echo a >tool; git commit -qam a; git switch -q main")
    assert hold(edit("echo b >tool; git commit -qam b; git merge side || true")) == "unresolved"
    with pytest.raises(Refused, match="unresolved conflicts are still in tool"):
        box.call("task.apply", id=1)
    assert sh("cat tool") == "tool\n"


def test_every_kind_of_file_that_programs_obey(box, sh, edit):
    sh("""mkdir hooks; git config core.hooksPath hooks; touch script; ln -s ../script hooks/pre-push
        echo '# none' >.agent-box.toml; git add -A; git commit -qm hooks""")
    obeyed = [
        *(".agent-box.toml", ".worktreeinclude", "sub/.envrc", "hooks/pre-commit", "script"),
        *(".husky/pre-commit", ".pre-commit-config.yaml", ".vscode/tasks.json", ".zed/tasks.json"),
        *(".mcp.json", ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"),
        "opencode.json",
    ]
    for some in (obeyed[:7], obeyed[7:]):
        worker = edit("; ".join(f"mkdir -p $(dirname {it}); echo '#' >>{it}" for it in some))
        assert hold(worker) == "obeyed_files"
        assert [path for path in some if path not in worker["held"]] == []
    for script in ("rm .agent-box.toml", "ln -s sub .claude"):
        assert hold(edit(script)) == "obeyed_files"
    assert sh("git status -s") == ""
    assert hold(edit("mkdir .claude; touch AGENTS.md CLAUDE.md .claude/CLAUDE.md")) is None


@pytest.mark.parametrize("where", [{"snapshot": True}, {"worktree": True}])
def test_an_ignored_hook_arrives_only_when_a_person_names_it(box, sh, where):
    sh("mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; git config core.hooksPath .husky/_")
    hook = box.project / ".husky/_/pre-commit"
    box.finish("echo true >.husky/_/pre-commit; touch new", **where)
    box.cli("apply", 1, code=None)
    box.cli("apply", 1, ".", code=None)
    with pytest.raises(Refused, match="only the user"):
        box.call("task.apply", id=1, paths=[".husky/_/pre-commit"], cautious=True)
    assert ((box.project / "new").exists(), hook.exists()) == (True, False)
    box.call("task.apply", id=1, paths=[".husky/_/pre-commit"])
    assert hook.read_text() == "true\n"


def test_a_follow_up_gets_a_conflict_with_markers_until_it_resolves_it(box, sh, conflicting):
    conflicting()
    assert sh("sed -n 5p lines; git ls-files -o") == "mine\n"
    assert "+theirs" in box.cli("diff", 1).stdout
    for _ in range(2):
        report = box.cli("continue", 1, "Go on.", code=3).stdout
        assert ("conflict" in report, "lines" in report, held(box)) == (True, True, "unresolved")
        assert sh("sed -n 5p lines; git ls-files -o") == "mine\n"
    assert "mine\n=======\ntheirs\n" in box.cli("files", 1, "lines").stdout
    box.cli("continue", 1, "RUN sed -i '/^[<=>]/d' lines")
    assert (held(box), sh("sed -n 5,7p lines; git ls-files -o")) == (None, "mine\ntheirs\n6\nnew\n")
    box.call("task.undo", id=1)
    assert sh("sed -n 5,6p lines; git ls-files -o") == "mine\n6\n"


def test_undoing_the_worker_that_resolved_a_conflict_brings_no_markers(box, sh, conflicting):
    conflicting()
    yours = sh("cat lines")
    box.cli("continue", 1, "RUN sed -i '/^[<=>]/d' lines")
    resolved = sh("cat lines")
    box.call("task.undo", id=1, last=True)
    assert sh("cat lines; git ls-files -o") == f"{yours}new\n"
    box.call("task.apply", id=1)
    assert sh("cat lines") == resolved
    box.call("task.undo", id=1)
    assert sh("cat lines; git ls-files -o") == yours


def test_a_binary_conflict_is_resolved_only_on_purpose(box, sh, conflicting):
    conflicting(r"printf 'theirs\0' >tool", r"printf 'mine\0' >tool")
    box.cli("continue", 1, "Go on.", code=3)
    assert (held(box), sh("cat tool")) == ("unresolved", "mine\0")
    box.cli("continue", 1, "RUN git add tool")
    assert sh("cat tool") == "theirs\0"


@pytest.mark.parametrize(
    ("folder", "options"), [("sub", ["--no-repo"]), ("../plain", [])], ids=["no repo", "plain"]
)
def test_a_binary_conflict_that_no_git_covers_stays_until_the_file_changes(
    box, sh, conflicting, folder, options
):
    sh(f"git init -q {folder}/nested; echo old >{folder}/data")
    cwd = (box.project / folder).resolve()
    conflicting(r"printf 'theirs\0' >data", r"printf 'mine\0' >data", options, cwd)
    box.cli("continue", 1, "Go on.", code=3)
    assert (held(box), sh("cat data", cwd)) == ("unresolved", "mine\0")
    box.cli("continue", 1, "RUN echo both >data")
    assert (held(box), sh("cat data", cwd)) == (None, "both\n")


def test_a_command_sees_no_markers_and_releases_no_hold(box, sh, conflicting):
    conflicting()
    script = "sed -n 5,6p lines; touch more"
    assert box.cli("exec", 1, "--", "sh", "-c", script, code=None).stdout == "theirs\n6\n"
    assert (held(box), changed(box)) == ("conflicts", ["lines", "more", "new"])
    assert sh("sed -n 5p lines; git ls-files -o; git checkout -q lines") == "mine\n"
    assert box.call("task.apply", id=1)["files"] == ["lines", "more", "new"]


def test_a_follow_up_begins_with_the_users_folder_and_the_held_work(box, sh):
    stub_profile(box)
    box.cli("run", "RUN sed -i s/^1$/first/ lines; git commit -qam first-try\nFAIL no", code=1)
    sh("sed -i s/^9$/mine/ lines; echo draft >notes")
    box.cli("continue", 1, "RUN grep -h '[a-z]' lines notes >seen")
    assert (held(box), sh("cat seen")) == (None, "first\nmine\ndraft\n")
    assert sh("git log -1 --format=%s; git status -s") == "first-try\n M lines\n?? notes\n?? seen\n"


@pytest.mark.parametrize(
    ("script", "params", "reason"),
    [
        ("touch more", {}, None),
        ("touch more; false", {}, "did_not_end_well"),
        ("touch more .envrc", {}, "obeyed_files"),
        ("touch more", {"check": "true"}, "not_checked"),
    ],
)
@pytest.mark.parametrize("visit", ["exec", "open"])
def test_a_visit_is_applied_or_held_as_a_follow_up_is(box, visit, script, params, reason):
    box.finish(profile=stub_profile(box), prompt="RUN touch new", **params)
    if visit == "exec":
        box.cli("exec", 1, "--", "sh", "-c", script, code=None)
    else:
        box.script("claude", script)
        box.cli("open", 1, code=None)
    assert changed(box)[-2:] == ["more", "new"]
    assert (held(box), (box.project / "more").exists()) == (reason, reason is None)


def test_a_cautious_apply_takes_work_whose_conflict_is_gone(box, sh, conflicting):
    conflicting()
    sh("git checkout -q lines")
    assert box.call("task.apply", id=1, cautious=True)["files"] == ["lines", "new"]


@pytest.mark.parametrize(
    ("script", "params", "told"),
    [
        ("false", {}, "did not finish well"),
        ("true", {"check": "false"}, "check did not pass"),
        ("touch .envrc", {}, "obey unasked"),
    ],
)
def test_a_cautious_apply_refuses_a_clone_for_the_same_reasons(box, sh, script, params, told):
    box.finish(f"touch new; {script}", worktree=True, **params)
    for paths in ([], ["new"]):
        with pytest.raises(Refused, match=told) as refusal:
            box.call("task.apply", id=1, paths=paths, cautious=True)
        assert refusal.value.data["held"] is True
    assert sh("git status -s") == ""


@pytest.mark.parametrize("where", [{"snapshot": True}, {"worktree": True}])
def test_a_cautious_apply_brings_nothing_back_that_the_user_removed(box, sh, where):
    box.finish("touch undone cleaned", **where)
    box.cli("apply", 1, code=None)
    sh("rm cleaned")
    with pytest.raises(Refused, match="already applied"):
        box.call("task.apply", id=1, cautious=True)
    box.call("task.undo", id=1, paths=["undone"])
    with pytest.raises(Refused, match="The user undid"):
        box.call("task.apply", id=1, cautious=True)
    assert sh("git status -s") == ""
