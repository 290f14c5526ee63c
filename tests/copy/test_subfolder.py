"""A task that is started below the top of its repository."""

import pytest

from tests.support.copies import COMMIT, default_only, many, warned

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def sub(box):
    return str(box.project / "sub")


def test_it_stays_the_working_directory(box, sub, kind, inside, changed):
    assert inside("pwd; echo more >>file; git status -s", cwd=sub) == f"{sub}\n M file\n"
    expected = sub if kind == "default" else f"{box.home}/workers/1/work/sub"
    assert box.call("worker.status", id=1)["cwd"] == expected
    assert changed() == {"sub/file"}


@pytest.mark.usefixtures("either_way")
def test_the_rest_is_read_only_with_its_dependencies_and_without_its_secrets(sh, sub, agent, take):
    sh(many("node_modules") + "; " + many("sub/node_modules") + "; echo TOKEN=hunter2-decoy >.env")
    script = """cat ../node_modules/7 node_modules/8; grep -c decoy ../.env || :;
        touch ../lines ../new ../node_modules/new 2>&1 | grep -c Read-only; rm -r node_modules;
        echo more >>file; git commit -qam second; git status -s"""
    assert agent(script.replace("\n", ""), cwd=sub)["report"] == "7\n8\n0\n3"
    take()
    assert sh("git status -s; git log -1 --format=%s; cat sub/node_modules/1") == "second\n1\n"


@pytest.mark.usefixtures("either_way")
def test_the_rest_can_be_left_out(box, sh, sub, kind, take):
    sh(many("node_modules") + "; " + many("sub/node_modules") + "; touch sub/old.log")
    script = "ls ..; cat node_modules/7; git log 2>&- || echo no git; touch new new.log"
    option = "--worktree" if kind == "worktree" else "--snapshot"
    done = box.cli("run", option, "--no-repo", "--", "sh", "-c", script, cwd=sub)
    assert done.stdout == "sub\n7\nno git\n"
    take()
    assert sh("git status -s; ls sub") == "?? sub/new\nfile\nnew\nnode_modules\nold.log\n"


@default_only
def test_a_repository_whose_top_is_the_home_folder_is_left_out(box, sh, inside):
    sh("rm -rf .git; cd ..; git init -q; echo '*' >.gitignore; echo 1 >diary; git add -f diary")
    assert inside("cat ../diary 2>&- || git log 2>&- || echo neither; touch new") == "neither\n"
    assert (box.project / "new").exists()


@default_only
def test_work_in_an_ignored_folder_counts(box, sh, agent):
    sh(f"echo scratch >>.gitignore; {COMMIT} ignore; mkdir scratch; echo 1 >scratch/a")
    assert "ignored" not in warned(agent("echo 2 >>a", cwd=str(box.project / "scratch")))
    assert sh("cat scratch/a") == "1\n2\n"
