"""`run --worktree` and `diff`, through a real supervisor."""

import os
import re

import pytest

pytestmark = pytest.mark.usefixtures("repo")

METADATA = "find .git -type f -exec cksum {} + | sort"


def diff(box, worker):
    return box.cli("diff", worker["id"], text=False).stdout


def paths(box, worker):
    return set(re.findall(r"^diff --git a/.* b/(.*)$", diff(box, worker).decode(), re.MULTILINE))


def test_the_diff_is_a_patch_that_gives_the_workers_files(box, sh, work, contents):
    worker = work(r"""sed -i 3d lines; git commit -qam one; git mv sub/file moved; rm gone
        chmod +x tool; head -c 2000000 /dev/urandom >binary; ln -s /etc/passwd link
        touch empty; printf 'a\r\nb' >文件; echo odd >$'\xff\n-x'""")
    before = contents(worker["cwd"]), sh(METADATA, worker["cwd"])
    (box.root / "patch").write_bytes(diff(box, worker))
    sh(f"git apply {box.root}/patch")
    assert (contents(), sh(METADATA, worker["cwd"])) == before
    assert contents(worker["cwd"]) == before[0]


@pytest.mark.parametrize(
    "mischief",
    [
        "git checkout --orphan a; git commit -am all; git branch -D main; git gc --prune=now",
        "rm -rf .git/objects .git/HEAD",
        "echo junk >.git/index",
        "rm .git/index; mkfifo .git/index",
        "git update-index --assume-unchanged lines; echo new >>.git/info/exclude",
        "echo '* -diff working-tree-encoding=UTF-16' | tee .gitattributes >.git/info/attributes",
    ],
)
def test_nothing_done_to_git_hides_a_change(box, work, mischief):
    patch = diff(box, work(f"sed -i s/^7/X/ lines; echo hello >new; {mischief}"))
    assert b"\n-7\n+X\n" in patch
    assert b"\n+hello\n" in patch


def test_a_rewrite_that_keeps_size_and_mtime_is_shown(box, work):
    worker = work("cp -p gone /tmp/was; echo new >gone; touch -r /tmp/was gone")
    assert paths(box, worker) == {"gone"}


def test_ignored_files_count_only_if_the_worker_added_them(box, work):
    worker = work("echo a >noise.log; echo b >wanted.log; git add -f wanted.log")
    assert paths(box, worker) == {"wanted.log"}


def test_files_in_a_nested_repository_are_shown(box, work):
    worker = work("""git init -q a; git init -q a/b; git init -q none; touch a/x a/b/y sub/z
        git -C a/b add y; git -C a/b commit -qm y; git init -q sub""")
    assert paths(box, worker) == {"a/x", "a/b/y", "sub/z"}


def test_a_folder_that_cannot_be_read_is_not_passed_over(box, work):
    worker = work("mkdir closed; touch closed/file; chmod 0 closed")
    try:
        assert paths(box, worker) == {"closed/file"}
    finally:
        os.chmod(f"{worker['cwd']}/closed", 0o700)


@pytest.mark.fault(28)
def test_what_a_worker_plants_in_git_never_runs_on_the_host(box, sh, work):
    marker = box.root / "marker"
    plant = f"""printf '#!/bin/sh\\ntouch {marker}\\n' >spy; chmod +x spy; echo more >>lines
        mkdir -p .git/own; cp -r .git/{{config,objects,refs}} .git/own; echo own >.git/commondir
        for key in core.fsmonitor diff.external filter.x.clean; do
            git config -f .git/own/config $key $PWD/spy
        done; echo '* filter=x' >.gitattributes"""
    plain = box.finish(argv=["bash", "-ec", plant])
    assert "spy" in box.cli("files", plain["id"]).stdout
    sh("git status")
    marker.unlink()

    # The user's own repository is now as untrusted as the clone.
    (box.project / ".git/commondir").rename(box.project / ".git/was")
    sh("cp .git/own/config .git/config")
    worker = work(plant.replace("spy", "second").replace("echo more >>lines", ":"))
    assert "second" in paths(box, worker)
    box.cli("apply", worker["id"])
    assert (box.project / "second").exists()
    assert not marker.exists()


def test_a_task_with_no_clone_has_no_diff(box):
    worker = box.finish("true")
    for command in ("diff", "apply"):
        assert "--worktree" in box.cli(command, worker["id"], code=2).stderr
