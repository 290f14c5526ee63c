"""What a copy has besides its commit: dependencies, ignored and large files, uncommitted work."""

import pytest

from tests.support.copies import COMMIT, default_only, huge, many, warned, worktree_only

pytestmark = pytest.mark.usefixtures("repo")


@pytest.mark.usefixtures("either_way")
def test_dependencies_are_there_and_the_users_own_are_never_written(
    sh, agent, users_files, changed
):
    sh(many("node_modules/big") + "; mkdir sub/node_modules; echo small >sub/node_modules/a")
    before = users_files()
    work = "echo mine >node_modules/big/1; rm node_modules/big/2; rm -r sub/node_modules"
    assert agent(f"cat node_modules/big/7 sub/node_modules/a; {work}")["report"] == "7\nsmall"
    later = agent("cat node_modules/big/1; ls node_modules/big | wc -l; git status --short")
    assert later["report"] == "mine\n299"
    assert (users_files(), changed()) == (before, set())


def test_an_editable_venv_tests_the_copy_and_not_the_original(box, sh, kind, inside, changed):
    sh("""echo 'print("original")' >sub/mine.py; git add -A; git commit -qm code
        python3 -m venv --without-pip tools/env
        echo $PWD/sub >$(echo tools/env/lib/*/site-packages)/mine.pth""")
    script = """echo 'print("clone")' >sub/mine.py; tools/env/bin/python -Bc 'import mine'
        git status --short"""
    assert inside(script) == "clone\n M sub/mine.py\n"
    assert changed() == {"sub/mine.py"}
    assert ("original" in (box.project / "sub/mine.py").read_text()) == (kind == "worktree")


def test_uncommitted_work_is_there_and_not_the_tasks(box, sh, inside, as_it_is, changed, take):
    sh("sed -i 1s/.*/mine/ lines; git add lines; rm gone; echo draft >notes; ln -s notes link")
    script = "head -1 lines; cat link; ls; echo more >>notes; echo 21 >>lines"
    assert inside(script, **as_it_is) == "mine\ndraft\nlines\nlink\nnotes\nsub\n"
    assert changed() == {"lines", "notes"}
    assert "+mine" not in box.cli("diff", 1).stdout
    take()
    assert sh("cat notes; sed -n '1p;$p' lines") == "draft\nmore\nmine\n21\n"


def test_uncommitted_needs_a_clone(box):
    assert "--worktree" in box.cli("run", "--uncommitted", "--", "true", code=2).stderr


def test_what_the_set_up_builds_lasts_and_is_not_the_tasks(agent, changed):
    assert agent("cat built", setup="echo once >>built")["report"] == "once"
    assert agent("cat built; touch new")["report"] == "once"
    assert changed() == {"new"}


def test_what_a_set_up_or_a_check_writes_never_arrives(sh, agent, changed, take):
    setup = "echo set >>lines; rm gone; mkdir made; touch made/a set.log"
    worker = agent("touch new", setup=setup, check="touch report check.log; echo 2 >>sub/file")
    assert (worker["files"], worker["warnings"]) == ([{"path": "new", "change": "added"}], [])
    assert changed() == {"new"}
    take()
    assert sh("git status -s --ignored; ls") == "?? new\ngone\nlines\nnew\nsub\n"


@worktree_only
def test_a_clone_has_the_ignored_files_but_no_uncommitted_work(box, sh, agent, changed):
    sh(f"""echo CLAUDE.local.md >>.gitignore; {COMMIT} ignore; echo tabs >CLAUDE.local.md
        echo hush >sub/a.log; echo draft >notes; echo mine >lines; git add lines; rm gone""")
    worker = agent("cat CLAUDE.local.md sub/a.log gone; head -1 lines; git status -s")
    assert worker["report"] == "tabs\nhush\nold\n1"
    assert "Uncommitted changes" in warned(worker)
    assert changed() == set()


def test_instructions_that_any_kind_of_rule_ignores_come_along(sh, inside):
    sh("""echo CLAUDE.local.md >>.git/info/exclude; echo .claude/ >~/ignored
        git config --global core.excludesFile '~/ignored'; mkdir -p .claude/rules
        echo one >CLAUDE.local.md; echo two >.claude/rules/a.md""")
    assert inside("cat CLAUDE.local.md .claude/rules/a.md; git status -s") == "one\ntwo\n"


@pytest.mark.usefixtures("either_way")
def test_large_dependencies_can_be_removed_renamed_and_installed_anew(sh, agent, users_files):
    sh(many("node_modules/old") + "; " + many("sub/node_modules"))
    before = users_files()
    agent("rm -r node_modules; mkdir node_modules; touch node_modules/new; git clean -fdxq sub")
    assert agent("ls node_modules sub; mv node_modules x.log")["report"].split() == [
        *("node_modules:", "new", "sub:", "file")
    ]
    assert agent("ls . x.log")["report"].split() == [
        *(".:", "gone", "lines", "sub", "x.log", "x.log:", "new")
    ]
    assert users_files() == before


def test_ignored_data_and_environments_are_never_written(box, sh, agent, users_files, take):
    sh(f"""printf 'data/\\n*.db\\n' >>.gitignore; {COMMIT} ignore; mkdir -p data/cache
        echo rows >data/store; touch data/cache/stale; head -c 2M /dev/urandom >dev.db
        python3 -m venv --without-pip .venv""")
    before = users_files()
    worker = agent(": >dev.db; rm -r data; touch $(echo .venv/lib/*/site-packages)/x.pth")
    assert "stay in the task: data/cache/stale, data/store, dev.db." in warned(worker)
    assert users_files() == before


def test_ignored_results_outlive_a_prune_and_can_be_taken(box, sh, inside, take):
    inside("mkdir out.log; echo hours >out.log/scores; echo 21 >>lines")
    take()
    box.cli("done", 1)
    box.cli("prune", "--older-than", "0s", "--yes")
    box.cli("apply", 1, "out.log/scores")
    assert sh("cat out.log/scores") == "hours\n"


@default_only
@pytest.mark.usefixtures("either_way")
def test_a_huge_file_costs_neither_room_nor_the_way_back(box, sh, inside):
    sh(huge("footage") + "; echo draft >notes")
    inside("test -s footage; rm notes")
    assert sh("git status -s") == "?? footage\n"
    box.cli("undo", 1, "--yes")
    assert sh("cat notes") == "draft\n"
    assert int(sh(f"du -sm {box.home}").split()[0]) < 20


@default_only
def test_a_large_file_that_is_edited_or_removed_comes_back(box, sh, inside, changed):
    sh("truncate -s 33M edited removed")
    inside("echo more >>edited; rm removed")
    assert sh("tail -c 5 edited; ls") == "more\nedited\ngone\nlines\nsub\n"
    box.cli("undo", 1, "--yes")
    assert sh("du -m --apparent-size edited removed").split() == ["33", "edited", "33", "removed"]


@pytest.mark.usefixtures("no_overlays")
def test_without_overlays_what_is_too_large_to_copy_is_read_only(box, sh, agent, changed, take):
    sh(huge("sub/data.log/big") + "; " + huge("big.log") + "; echo row >sub/data.log/small")
    worker = agent("cat sub/data.log/small; rm -r sub/data.log big.log 2>&- || touch new")
    assert worker["report"] == "row"
    assert worker["files"] == [{"path": "new", "change": "added"}]
    assert ["big.log, sub/data.log" in warning for warning in worker["warnings"]] == [True]
    assert agent("test -s big.log; cat sub/data.log/small")["files"] == []
    assert changed() == {"new"}


def test_a_diff_grows_while_the_worker_runs_and_costs_it_nothing(box, sh, start, changed, take):
    sh(many("node_modules") + "; mkdir ../gate; mkfifo ../gate/open")
    gate = box.user_home / "gate"
    script = f"""echo 1 >first; touch a.log node_modules/x; echo one; cat {gate}/open
        rm first; echo 2 >second; git add second; git commit -qm second"""
    worker = box.start(script, rw=[str(gate)], **start)
    box.await_output(worker, "one")
    assert (changed(), sh("git status -s")) == ({"first"}, "")
    (gate / "open").write_text("")
    files = box.call("worker.wait", id=worker)["files"]
    assert [it["path"] for it in files] == ["a.log", "node_modules/x", "second"]
    take()
    assert sh("git status -s; git log -1 --format=%s") == "second\n"


@worktree_only
@pytest.mark.parametrize("access", ["ro", "rw"])
def test_mount_points_are_no_changes(box, sh, agent, changed, access):
    sh("mkdir -p new/a/b other; echo 1 >new/a/b/c; echo 2 >new/d; echo 3 >other/e; echo 4 >id_rsa")
    named = {access: ["new/a/b", "new/d", "other/e", "id_rsa"]}
    named[access] = [str(box.project / path) for path in named[access]]
    worker = agent("cat new/a/b/c new/d other/e id_rsa; touch other/mine", **named)
    assert worker["report"] == "1\n2\n3\n4"
    assert worker["files"] == [{"path": "other/mine", "change": "added"}]
    assert "The task changed" not in warned(worker)
    assert sh("find new other id_rsa 2>&- || :", worker["cwd"]) == "other\nother/mine\n"
    assert agent("touch new/a/mine")["files"] == [{"path": "new/a/mine", "change": "added"}]
    assert changed() == {"other/mine", "new/a/mine"}
