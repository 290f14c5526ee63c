"""Git's housekeeping, run in the user's folder, spares the worktrees that a sandbox cannot see."""

import pytest

# Each worktree gets a commit that only its HEAD holds, and a blob that only its index holds.
OWN_OBJECTS = """git checkout -q --detach; pwd >committed; git add committed; git commit -qm own
    echo "staged in $PWD" >staged; git add staged; git reflog expire --expire=now --all"""
STATE = "git status --porcelain; git show HEAD:committed :staged; git fsck --no-dangling"


@pytest.fixture
def worktrees(box, repo, host):
    found = {"main": repo, "linked": box.user_home / "linked", "nested": repo / "trees/nested"}
    found["sibling"] = box.user_home / "else where/sibling"
    host("echo trees >.git/info/exclude")
    for name, folder in found.items():
        if name != "main":
            host(f"git worktree add -q '{folder}'")
        host(OWN_OBJECTS, cwd=folder)
    return found


@pytest.mark.parametrize("start", ["main", "linked", "nested"])
def test_prune_and_gc_keep_the_other_worktrees(worktrees, host, inside, start):
    before = [host(STATE, cwd=folder) for folder in worktrees.values()]
    script = f"""git worktree prune; git -c gc.worktreePruneExpire=now gc -q --prune=now
        ls '{worktrees["sibling"]}'"""
    assert inside(script, cwd=str(worktrees[start])) == ""
    assert [host(STATE, cwd=folder) for folder in worktrees.values()] == before


def test_an_unseen_worktree_cannot_be_removed(worktrees, host, inside):
    before = host(STATE, cwd=worktrees["linked"])
    assert inside("git worktree remove --force linked || echo refused") == "refused\n"
    assert host(STATE, cwd=worktrees["linked"]) == before


def test_a_worktree_that_is_reached_through_a_link_is_kept(box, worktrees, host, inside):
    host("mv 'else where' moved; ln -s moved 'else where'", cwd=box.user_home)
    inside("git worktree prune")
    assert host("git status --porcelain", cwd=worktrees["sibling"]) == "A  staged\n"


def test_a_worker_can_still_add_and_prune_its_own(worktrees, host, inside):
    script = "git worktree add -q ../new; cat ../new/file; rm -r ../new; git worktree prune"
    host(f"rm -r {worktrees['linked']}")
    assert inside(script) == "one\n"
    assert host("ls .git/worktrees") == "nested\nsibling\n"
