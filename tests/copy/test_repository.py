"""Git in a copy answers as it does in the user's repository, and can harm nothing of theirs."""

import subprocess

import pytest

from tests.support.copies import default_only, warned, worktree_only

pytestmark = pytest.mark.usefixtures("repo")

VIEW_OF_GIT = """pwd; git status -sb; git for-each-ref; git log --all --format='%H %D'
    git symbolic-ref -q refs/remotes/origin/HEAD; git ls-files -t
    find . -name .git -prune -o -print | sort"""
SUBMODULES = """for name in deep lib unfetched; do
        git init -q ../$name; echo $name >../$name/code; git -C ../$name add -A
        git -C ../$name commit -qm $name; done
    git -C ../lib submodule -q add ../deep deep; git -C ../lib commit -qm deep
    git submodule -q add --name other/name ../lib sub/lib
    git submodule -q add ../unfetched unfetched
    git submodule -q update --init --recursive; git commit -qm modules
    git submodule -q deinit unfetched"""


@worktree_only
def test_the_users_repository_stays_untouched(box, start, users_files):
    before = users_files()
    script = """echo new >lines; git commit -qam mine; git branch other; git gc -q --prune=now
        git config core.fsmonitor false; echo exit >.git/hooks/pre-commit
        test -z "$(find . -type f -links +1)"; ! touch "$(cat .git/objects/info/alternates)/x" """
    worker = box.finish(argv=["sh", "-ec", script], **start)
    assert worker["state"] == "done"
    assert [".git/config, .git/hooks/pre-commit" in it for it in worker["warnings"]] == [True]
    assert users_files() == before
    assert worker["cwd"] == str(box.home / "workers/1/work")
    assert worker["files"] == [{"path": "lines", "change": "changed"}]
    assert box.call("task.status", id=1)["repository"] == str(box.project)


@default_only
@pytest.mark.parametrize(
    "wreck",
    [
        "rm -rf .git 2>&- || :",
        "git stash pop -q; git stash pop -q; git reset -q --hard; git gc -q --prune=now",
        "cd parts/engine; rm -rf .git; git init -q",
        "git branch -qD other; git reflog expire --expire=now --all; git gc -q --prune=now",
    ],
    ids=["history", "stashes", "nested history", "branch"],
)
def test_history_and_stashes_survive_whatever_the_worker_does(sh, inside, users_files, wreck):
    sh("""echo older >>lines; git stash -q; echo newer >new; git add new; git stash -q
        git branch other; git init -q parts/engine; cd parts/engine; touch a; git add a
        git commit -qm unpushed""")
    before = users_files()
    inside(wreck)
    assert users_files() == before


def test_branches_remote_refs_and_excludes_are_the_users(sh, inside):
    sh("""git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q
        git remote set-head origin main; git branch -qu origin/main; git branch other
        git tag -am v1 v1; echo more >>lines; git commit -qam second
        echo notes >>.git/info/exclude""")
    assert inside(VIEW_OF_GIT) == sh(VIEW_OF_GIT)
    assert inside("git switch -q other; touch notes; git status -sb") == "## other\n"


@pytest.mark.parametrize(
    "scene",
    [
        "git worktree add -q --detach ../other HEAD; cd ../other",
        "git commit -qm 2 --allow-empty; git clone -q --depth 1 file://$PWD ../other; cd ../other",
        "git clone -q . $'../a \"b\": $c'; cd ../a*",
        "git config user.name Local; git switch -qc $'caf\\xc3\\xa9'",
        "git init -q --object-format=sha256 ../other; cd ../other; touch a; git add a",
        "git sparse-checkout set --sparse-index nothing",
        """echo 2 >>gone; git commit -qam 2; git config uploadpack.allowFilter true
        git clone -q --sparse --filter=blob:none file://$PWD ../other; cd ../other""",
    ],
    ids=["linked", "shallow", "odd path", "local name", "sha256", "sparse", "partial"],
)
def test_other_kinds_of_repository(sh, inside, scene):
    cwd = sh(f"{scene}; git commit -qm second --allow-empty; pwd").strip()
    view = VIEW_OF_GIT.replace("HEAD;", "HEAD || :;") + "; git config user.name"
    assert inside(f"{view}; git fsck 2>&1 >/dev/null; git gc -q", cwd=cwd) == sh(view, cwd)


@pytest.mark.parametrize(
    ("scene", "folder", "reason"),
    [
        ("rm -rf .git", ".", "needs a git repository"),
        ("rm -rf .git; git init -q", ".", "no commit yet"),
        ("rm .git/HEAD", ".", "not a git repository"),
        ("git clone -q --shared . borrower", "borrower", "git repack -a"),
        ("mkdir fresh; touch fresh/a", "fresh", "not in the last commit"),
        ("ln -s / link; git add link; git commit -qm l; rm link; mkdir link", "link", "not in the"),
        ("git-crypt init", ".", "git-crypt lock"),
        ("echo .env | iconv -t UTF-16 >.worktreeinclude", ".", "Save it as UTF-8"),
    ],
)
def test_refusals_start_nothing(box, sh, scene, folder, reason):
    sh(scene)
    done = box.cli("run", "--worktree", "--cwd", folder, "--", "true", code=2)
    assert reason in done.stderr
    assert box.call("worker.list")["workers"] == []
    assert [*box.home.glob("workers/*/work"), *box.home.glob("clones/*")] == []


@default_only
@pytest.mark.parametrize(
    ("scene", "has_git"),
    [("rm -rf .git", False), ("rm -rf .git; git init -q", True), ("rm .git/HEAD", False)],
    ids=["none", "no commit", "broken"],
)
def test_a_default_task_needs_no_working_repository(box, sh, agent, users_files, scene, has_git):
    sh(f"{scene}; echo mine >a.log")
    before = users_files()
    worker = agent("git rev-parse --git-dir 2>&- || echo none; cat a.log; rm -r gone sub a.log")
    assert worker["report"] == (".git" if has_git else "none") + "\nmine"
    assert ("no git repository" in warned(worker)) == ("HEAD" in scene)
    assert sh("ls") == "a.log\nlines\n"
    box.cli("undo", 1, "--yes")
    assert users_files() == before


def test_a_locked_git_crypt_repository_stays_locked(sh, inside):
    sh("""git-crypt init; echo 'secret filter=git-crypt' >.gitattributes; echo plain >secret
        git add -A; git commit -qm secret; git-crypt lock""")
    assert inside("git status -s; cksum secret") == sh("cksum secret")


def test_submodules_are_as_the_user_has_them(sh, kind, inside, as_it_is, changed):
    sh(SUBMODULES)
    view = "git status -s; git submodule status --recursive; cat sub/lib/code sub/lib/deep/code"
    work = "git submodule -q update --recursive; echo more >>sub/lib/deep/code"
    expected = sh(view)
    assert inside(f"{view}; {work}") == expected
    assert changed() == {"sub/lib/deep/code"}

    sh("echo draft >sub/lib/deep/code; echo 2 >sub/lib/code; git -C sub/lib commit -qm 2 code")
    if kind == "worktree":
        assert inside("git status -s; cat sub/lib/code sub/lib/deep/code") == "lib\ndeep\n"
    assert inside(view, **as_it_is) == sh(view)


def test_a_nested_repository_has_its_own_history_and_rules(sh, inside, as_it_is, changed, take):
    sh("""git init -qb inner parts/engine; cd parts/engine; echo '*.tmp' >.gitignore; echo 1 >a
        git add -A; git commit -qm unpushed; echo draft >b""")
    view = "cd parts/engine; git status -sb; git log --format=%s"
    expected = sh(view)
    work = "echo 2 >a; git commit -qm second a; touch x.tmp x.log"
    assert inside(f"{view}; {work}", **as_it_is) == expected
    assert changed() == {"parts/engine/a", "parts/engine/x.log"}
    take()
    assert sh(view) == "## inner\n?? b\n?? x.log\nsecond\nunpushed\n"


def test_work_in_a_linked_worktree_arrives_there_alone(sh, inside, take):
    cwd = sh("git worktree add -qb side ../other; cd ../other; pwd").strip()
    inside("echo 2 >gone; git commit -qam second; git worktree prune; git gc -q; touch a", cwd=cwd)
    take()
    assert sh("git status -sb; git log --format=%s", cwd) == "## side\n?? a\nsecond\nfirst\n"
    assert sh("git status -sb; cat gone") == "## main\nold\n"


def test_lfs_files_are_there_and_stay_in_lfs(sh, inside, changed, take):
    sh("""git lfs install --local; git lfs track '*.bin'; echo before >a.bin; echo absent >b.bin
        git add -A; git commit -qm big; git branch before; echo after >a.bin; git commit -qam again
        git show HEAD:b.bin >b.bin; git add b.bin; rm "$(grep -rl absent .git/lfs/objects)" """)
    seen = inside("""cat a.bin; head -c 8 b.bin; git status -s; git switch -q before; cat a.bin
        git switch -q main; echo new >c.bin; git add c.bin; git show :c.bin | head -c 7
        git commit -qm new
        test -z "$(find . -type f -links +1)" """)
    assert seen == "after\nversion before\nversion"
    assert changed() == {"c.bin"}
    take()
    assert sh("rm c.bin; git checkout -q c.bin; cat c.bin; git status -s") == "new\n"


def test_the_users_hooks_judge_the_workers_commits_but_not_the_copying(sh, inside):
    sh("""printf '#!/bin/sh\\necho $0 >>ran\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/*
        cp .git/hooks/pre-commit .git/hooks/post-index-change""")
    commit = "test ! -e ran; git commit -qm mine --allow-empty; grep pre-commit ran; rm ran"
    assert inside(commit).endswith(".git/hooks/pre-commit\n")
    sh("""mkdir -p .husky/_; echo '*' >.husky/_/.gitignore; mv .git/hooks/pre-commit .husky/_
        git config core.hooksPath .husky/_""")
    assert inside(commit).endswith(".husky/_/pre-commit\n")


def test_no_credential_comes_along(box, sh, inside):
    sh("""git remote add origin https://me:SECRET@example.test/a.git
        git remote add token 'https://SECRET@example.test/b.git?key=SECRET'
        git remote add ssh git@example.test:c.git; git config branch.main.remote https://SECRET@x.test
        git config http.https://example.test/.extraHeader 'Authorization: basic SECRET'
        git config credential.helper '!echo password=SECRET'; git config github.token SECRET
        git config url.https://x:SECRET@example.test/.insteadOf https://example.test/
        git config alias.st status
        git update-ref -m 'pull https://me:SECRET@example.test/a.git' HEAD \\
            $(git commit-tree -p HEAD -m second HEAD^{tree})""")
    seen = inside("git remote get-url origin; git remote get-url ssh; git st -s")
    assert seen == "https://example.test/a.git\ngit@example.test:c.git\n"
    assert inside("git reflog -1 --format=%gs") == "pull https://example.test/a.git\n"
    assert sh(f"grep -rl SECRET {box.home} || :") == ""


def test_stashes_come_along_only_with_the_uncommitted_work(sh, kind, inside):
    sh("echo draft >gone; git stash -q")
    assert inside("git stash list | wc -l") == {"default": "1\n", "worktree": "0\n"}[kind]


@worktree_only
def test_git_on_the_host_reads_the_history_and_obeys_nothing_of_the_workers(box, sh, inside):
    marker = box.root / "marker"
    inside(f"""git switch -qc mine; git commit -qm mine --allow-empty
        printf '#!/bin/sh\\ntouch {marker}\\n' >.git/hooks/post-checkout; chmod +x .git/hooks/*
        for key in core.fsmonitor core.pager alias.look; do
            git config $key '!touch {marker}'; done""")
    clone = box.home / "workers/1/work"
    for command in ("status", "look", "checkout main"):
        done = subprocess.run(
            ["git", *command.split()], cwd=clone, env=box.env, capture_output=True
        )
        assert done.returncode
    assert sh("git -p log -1 --format='%s %D'", clone) == "mine HEAD -> mine\n"
    assert sh(f"git fetch -q {clone} mine; git log -1 --format=%s FETCH_HEAD") == "mine\n"
    assert not marker.exists()


@worktree_only
def test_clones_share_one_history_which_goes_with_the_last(box, sh, agent, inside):
    sh("""head -c 1000000 /dev/urandom >big; git add big; git commit -qm big; git rm -q big
        git commit -qm small""")
    agent("git fsck")
    sh("git commit -qm newer --allow-empty")
    inside("git fsck")
    size = int(sh(f"du -sbc {box.home}/clones {box.home}/workers").split()[-2])
    assert 1_000_000 < size < 1_900_000

    sh("git gc -q; rm -rf .git/objects")
    box.cli("prune", "--older-than", "0s", "--yes")
    assert not (box.home / "workers/2").exists()
    agent("git fsck")
    box.cli("drop", 1)
    box.cli("prune", "--older-than", "0s", "--yes")
    assert list(box.home.glob("clones/*")) == []


def test_a_deepened_repository_gives_its_whole_history(sh, inside):
    cwd = sh("""git commit -qm second --allow-empty
        git clone -q --depth 1 file://$PWD ../other; cd ../other; pwd""").strip()
    assert inside("git log --format=%s", cwd=cwd) == "second\n"
    sh("git fetch -q --unshallow", cwd)
    assert inside("git log --format=%s", cwd=cwd) == "second\nfirst\n"
