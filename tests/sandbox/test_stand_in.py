"""A folder of ours at the project's path, and private views of the user's folders in it."""

import pytest

from agent_box.core.sandbox import Sandbox, StandIn, View, find_bwrap, overlay_works
from agent_box_protocol.errors import BoxError


@pytest.fixture
def clone(box, repo, host):
    folder = box.home / "workers/1/work"
    host(f"git clone -q . {folder} && mkdir {folder}/sub && echo clone >{folder}/file")
    return StandIn(str(repo), str(folder))


def test_the_stand_in_takes_the_projects_place(box, clone, inside, host):
    script = "pwd; cat ../file; echo new >made; git config a.b c; touch ../.git/hooks/mine"
    assert inside(script, stand_in=clone, cwd=f"{box.project}/sub") == f"{box.project}/sub\nclone\n"
    assert host(f"cat {clone.source}/sub/made; git status --short; git config a.b || :") == "new\n"


def test_a_view_keeps_its_changes_to_itself(box, clone, inside, host, put):
    tool = put("project/web/.venv/bin/tool", "#!/bin/sh\necho tool\n")
    path, kept = f"{box.project}/web/.venv", box.home / "workers/1"
    if overlay_works(find_bwrap(), str(box.home)):
        host("mkdir upper scratch", cwd=kept)
        view = View(path, path, f"{kept}/upper", f"{kept}/scratch")
    else:
        host(f"cp -a {path} copy", cwd=kept)
        view = View(path, f"{kept}/copy")
    both = {"stand_in": clone, "views": [view]}
    assert inside("web/.venv/bin/tool; echo 2 >web/.venv/bin/tool; git mv file web/", **both)
    assert inside("cat web/.venv/bin/tool", **both) == "2\n"
    assert tool.read_text() == "#!/bin/sh\necho tool\n"


def test_a_named_path_in_the_project_is_the_users_own(box, clone, inside, put, spec):
    data = put("project/data/set", "rows\n")
    assert inside("cat data/set", stand_in=clone, ro=[str(data.parent)]) == "rows\n"
    with pytest.raises(BoxError, match="clone is at that path"):
        Sandbox(spec(stand_in=clone, ro=[str(box.project)]))


def test_a_clones_git_file_opens_no_repository_of_the_users(box, clone, host, inside):
    linked = box.user_home / "linked"
    host(f"git worktree add -q {linked} && rm -rf {clone.source}/.git")
    host(f"cp {linked}/.git {clone.source}/")
    where = {"stand_in": StandIn(str(linked), clone.source), "cwd": str(linked)}
    assert inside(f"test -e {box.project}/.git || echo absent", **where) == "absent\n"


def test_a_bare_sandbox_has_nothing_of_the_users(box, repo, inside):
    box.script("mine", "true")
    assert inside("command -v mine; git config user.name").endswith("Ada Lovelace\n")
    assert inside("command -v mine || git config user.name || :", carry="nothing") == ""
