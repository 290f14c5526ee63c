"""A worker's symlinks are never followed on the host, wherever in its copy they are."""

import pytest

from tests.support.copies import COMMIT, default_only, many, warned

pytestmark = pytest.mark.usefixtures("repo")


@pytest.fixture
def outside(box, sh):
    """A folder that no sandbox shows. It has every name that the host looks for in a copy."""
    folder = box.root / "outside"
    sh(f"""mkdir -p {folder}/{{.,.git}}/{{hooks,refs/heads,info,in,a.log,node_modules}}; cd {folder}
        for name in HEAD MERGE_HEAD config hooks/unseen refs/heads/unseen file a.log/a in/a; do
            echo unseen | tee $name .git/$name; done; chmod 500 in""")
    listing = "find . -printf '%p %M %s %C@\\n' | sort"
    before = sh(listing, folder)
    yield folder
    assert sh(listing, folder) == before


@pytest.mark.parametrize(
    "replaced",
    [
        "inner sub data.log node_modules",
        "inner/.git sub/a.log data.log/in .git/hooks",
        "inner/.git/hooks inner/.git/refs .git/HEAD .git/refs .git/objects .git/info",
    ],
    ids=["folders", "what is in them", "what is in git's"],
)
def test_nothing_is_read_or_written_through_one(box, sh, kind, agent, as_it_is, outside, replaced):
    sh(f"""mkdir -p sub/a.log data.log/in; touch sub/a.log/a data.log/in/a; {many("node_modules")}
        git init -q inner; cd inner; touch file; {COMMIT} inner""")
    # The task is held, so that its links come back into each new copy.
    said = [agent("echo 1 | tee sub/a.log/a data.log/in/a node_modules/1 .envrc", **as_it_is)]
    said += [agent(f"for it in {replaced}; do rm -rf $it; ln -s {outside} $it; done")]
    sh("echo 2 | tee sub/file inner/file data.log/in/b; git commit -qam second")
    said += [agent("true", **{"sync": True} if kind == "worktree" else {})]
    shown = [box.cli("diff", 1).stdout, *map(warned, said)]
    for path in ("sub/a.log/a", "data.log/in/a", "inner/file"):
        shown.append(box.cli("files", 1, path, code=None).stdout)
    assert "unseen" not in str(shown)
    assert box.stdout("cat sub/file inner/file; find . -type l", snapshot=True) == "2\n2\n"


@default_only
def test_a_git_folder_of_the_workers_gives_way_to_the_users_later_one(sh, agent, outside):
    agent(f"mkdir -p new/.git; touch new/a; ln -s {outside}/{{config,refs,info}} new/.git")
    sh("git init -qb users new")
    assert agent("git -C new status -sb")["report"] == "## No commits yet on users\n?? a"
