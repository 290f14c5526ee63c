"""What a clone has besides its commit: dependency folders, included files, uncommitted work."""

import pytest

MANY = "mkdir -p {0}; for n in $(seq 300); do echo $n >{0}/$n; done"


@pytest.mark.usefixtures("either_bwrap")
def test_dependencies_are_there_and_the_users_own_are_never_written(
    sh, agent, users_files, changed
):
    sh(MANY.format("node_modules/big") + "; mkdir sub/node_modules; echo small >sub/node_modules/a")
    before = users_files()
    work = "echo mine >node_modules/big/1; rm node_modules/big/2; rm -r sub/node_modules"
    assert agent(f"cat node_modules/big/7 sub/node_modules/a; {work}")["report"] == "7\nsmall"
    later = agent("cat node_modules/big/1; ls node_modules/big | wc -l; git status --short")
    assert later["report"] == "mine\n299"
    assert (users_files(), changed()) == (before, set())


@pytest.mark.usefixtures("either_bwrap")
def test_an_editable_venv_tests_the_clone_and_not_the_original(box, sh, inside, changed):
    sh("""echo 'print("original")' >sub/mine.py; git add -A; git commit -qm code
        python3 -m venv --without-pip tools/env
        echo $PWD/sub >$(echo tools/env/lib/*/site-packages)/mine.pth""")
    script = """echo 'print("clone")' >sub/mine.py; tools/env/bin/python -Bc 'import mine'
        git status --short"""
    assert inside(script) == "clone\n M sub/mine.py\n"
    assert changed() == {"sub/mine.py"}
    assert "original" in (box.project / "sub/mine.py").read_text()


@pytest.mark.parametrize("text", [r".env\nnotes\n", r"\357\273\277.env\r\n\r\nnotes\r\n"])
def test_worktreeinclude_brings_what_is_matched_and_ignored(sh, inside, changed, text):
    sh(f"printf '{text}' >.worktreeinclude; echo key >.env; echo hush >a.log; echo draft >notes")
    assert inside("cat .env; ls") == "key\ngone\nlines\nsub\n"
    assert changed() == set()


def test_uncommitted_work_comes_along_and_is_not_the_tasks(box, sh, inside, changed, users_files):
    sh("sed -i 1s/.*/mine/ lines; git add lines; rm gone; echo draft >notes; ln -s notes link")
    before = users_files()
    script = "head -1 lines; cat link; ls; echo more >>notes; echo 21 >>lines"
    assert inside(script, uncommitted=True) == "mine\ndraft\nlines\nlink\nnotes\nsub\n"
    assert (changed(), users_files()) == ({"lines", "notes"}, before)
    assert "+mine" not in box.cli("diff", 1).stdout
    box.cli("apply", 1)
    assert sh("cat notes; sed -n '1p;$p' lines") == "draft\nmore\nmine\n21\n"


def test_uncommitted_needs_a_clone(box):
    assert "--worktree" in box.cli("run", "--uncommitted", "--", "true", code=2).stderr


def test_what_the_set_up_builds_lasts_and_is_not_the_tasks(agent, changed):
    assert agent("cat built", setup="echo once >>built")["report"] == "once"
    assert agent("cat built; touch new")["report"] == "once"
    assert changed() == {"new"}
