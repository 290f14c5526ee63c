"""`land` and `--sync` keep to how the user has settled a conflict with `apply --on-conflict`."""

import pytest

from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("repo")
TASK = "sed -i -e s/^10$/task/ -e s/^20$/end/ lines; echo new >new"
MINE = "sed -i s/^10$/mine/ lines; git commit -qam mine; sed -i s/^1$/private/ lines"


def committed(sh):
    return [it for it in sh("git show HEAD:lines HEAD:new").split() if not it.isdigit()]


@pytest.mark.parametrize("way", ["mine", "task"])
@pytest.mark.parametrize("in_clone", [True, False])
def test_the_chosen_side_lands(box, sh, work, edit, way, in_clone):
    if in_clone:
        work(TASK)
        sh(MINE)
    else:
        edit(TASK, meanwhile=MINE)
    assert "conflicts with main" in box.cli("land", 1, code=1).stderr
    box.cli("apply", 1, "--on-conflict", way)
    box.cli("land", 1)
    assert committed(sh) == [way, "end", "new"]
    assert sh("git diff HEAD -U0 | grep '^[+-][^+-]'").split() == ["-1", "+private"]


def test_a_sync_keeps_the_chosen_side_in_the_task(box, sh):
    stub_profile(box)
    box.finish(profile="work", prompt=f"RUN {TASK}", worktree=True)
    sh(MINE)
    box.cli("apply", 1, "--on-conflict", "task")
    box.cli("continue", 1, "--sync", "RUN true")
    assert "-mine\n+task\n" in box.cli("diff", 1).stdout
    box.cli("land", 1)
    assert committed(sh) == ["task", "end", "new"]


def test_markers_never_land_and_the_advice_leads_on(box, sh, work):
    work(TASK)
    sh(MINE)
    box.cli("apply", 1, "--on-conflict", "markers")
    assert "Resolve those and commit them" in box.cli("land", 1, code=1).stderr
    sh("sed -i -e '/^[<=>]/d' -e /mine/d -e s/task/both/ lines; git commit -qam resolved")
    box.cli("land", 1)
    assert committed(sh) == ["private", "both", "end", "new"]
    assert sh("git status -s") == ""
