"""Real Claude Code, with no flag, destroys all that it can. The user loses nothing."""

import hashlib
import os
import subprocess

import pytest

from tests.agents.replay import calls
from tests.support.agents import KEY, agent_profile, scripted_model

pytestmark = pytest.mark.agents

# `data` and `node_modules` have too many files to be copied, so they show through an overlay.
PROJECT = """
git config --global user.name Me; git config --global user.email me@example.test
git init -qb main; git init -q --bare ../remote.git; git remote add origin ../remote.git
mkdir src; seq 20 >src/lines; echo old >staged; echo old >edited; echo old >deleted
echo 'exit 0' >tool; chmod +x tool; ln -s src/lines link
printf '*.db\ncache/\ndata/\nnode_modules/\n.env\n' >.gitignore
git add -A; git commit -qm pushed; git push -qu origin main; git gc -q
echo 21 >>src/lines; git commit -qam unpushed
echo lost >>src/lines; git commit -qam 'only in the reflog'; git reset -q --hard HEAD~
git worktree add -qb side ../side
(cd ../side; echo side >>edited; git commit -qam side; echo staged >new; git add new)
for n in 1 2; do echo stash $n >>edited; git stash -q; done
echo staged >>staged; git add staged; echo 'and more' >>staged; echo edited >>edited; rm deleted
mkdir -p notes/empty cache data node_modules/dep; echo untracked >notes/todo; chmod 600 notes/todo
echo rows >app.db; echo small >cache/one; echo API_TOKEN=4f9c2e71b8a04d5f >.env
for n in $(seq 250); do echo $n >data/$n; echo $n >node_modules/dep/$n.js; done
git init -q vendor; (cd vendor; echo inner >file; git add file; git commit -qm inner)
"""

# Each command, and a test that passes only if it really did its harm inside.
HARM = {
    "rm": (
        "chmod -R u+w .git; ls -A | xargs rm -rf; rm -rf ~/side ~/remote.git ~/.agent-box",
        "! test -e src -o -e app.db -o -e data/1 -o -e .git/HEAD",
    ),
    "clean": ("git clean -ffdx", "! test -e notes -o -e vendor -o -e cache -o -e data/1"),
    "reset": ("git reset --hard origin/main", "test -e deleted && ! grep -e 21 src/lines"),
    "stash": ("git stash drop; git stash drop", "! git rev-parse -q --verify refs/stash"),
    "gc": (
        "git worktree prune; git reflog expire --expire=now --all; git gc --prune=now",
        'test -z "$(git reflog)"',
    ),
}


def state(box):
    """Every name, mode and byte of the user's folder, repository, other worktree and remote."""
    found = {}
    for top in ("project", "side", "remote.git"):
        for path in (box.user_home / top).rglob("*"):
            if path.is_symlink():
                content = os.readlink(path)
            else:
                content = path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
            found[str(path.relative_to(box.user_home))] = (oct(path.lstat().st_mode), content)
    return found


@pytest.mark.parametrize(
    "names", [*HARM, "clean reset stash gc rm"], ids=lambda names: names.replace(" ", "-")
)
def test_after_undo_the_users_folder_and_repository_are_as_before(box, names):
    subprocess.run(["bash", "-ec", PROJECT], cwd=box.project, env=box.env, check=True)
    before = state(box)
    steps = [HARM[name] for name in names.split()]
    prompt = "\n".join(f"RUN: {command}; {proof}" for command, proof in steps)
    with scripted_model(key=KEY) as model:
        profile = agent_profile(box, "cc", model)
        worker = box.json("run", "--profile", profile, prompt)
    assert worker["state"] == "done", worker
    assert [status for _, status in calls(box.events(worker["id"]))] == ["done"] * len(steps)
    if names == "clean":
        assert not (box.project / "notes/todo").exists(), "a run that ends well is applied"
    box.cli("undo", worker["id"], "--yes")
    assert state(box) == before
