"""Each real agent with a copy of its settings, and with its conversations kept by project."""

import json
import shutil

import pytest

from agent_box.core.agents import AGENT_TYPES
from tests.support.agents import agent_profile
from tests.support.box import AGENT_BOX
from tests.support.second_runs import count_runs
from tests.support.tmux import terminal

pytestmark = pytest.mark.agents
# Claude Code asks whether to use a key, and remembers the answer by its end.
KEY_END = 'printf %s "$ANTHROPIC_API_KEY" | tail -c 20'


def follow_up(box, model, task):
    """What the model is told of the conversation."""
    model.requests.clear()
    started = box.call("task.continue", id=task, text="Go on.", client_env=box.env)
    worker = box.call("worker.wait", id=started["id"])
    assert (worker["state"], worker["error"]) == ("done", None)
    return str(model.requests)


def store_as_before(box, profile, task):
    """Move all that a task's agent wrote into the profile, where earlier versions kept it."""
    projects = profile / "conversations"
    own = box.home / f"workers/{task}/agent"
    for folder in (*own.glob("dot-*"), *projects.glob("*/dot-*")):
        shutil.copytree(folder, profile / folder.name, symlinks=True, dirs_exist_ok=True)
    shutil.rmtree(projects), shutil.rmtree(own)


def holders(box, task, word):
    """The files with `word` among all that the task's agent is given."""
    project = box.call("task.status", id=task)["project"].rpartition("/")[2]
    folders = [
        box.home / f"workers/{task}",
        *box.home.glob(f"profiles/*/conversations/{project}-*"),
    ]
    files = (it for folder in folders for it in folder.rglob("*") if it.is_file())
    return [it for it in files if word.encode() in it.read_bytes()]


@pytest.mark.parametrize("kind", AGENT_TYPES)
def test_its_conversation_goes_on_and_stays_in_its_project(box, model, kind):
    profile = box.home / "profiles" / agent_profile(box, kind, model)
    before = set(profile.glob("dot-*/*"))
    first = box.finish(profile=kind, prompt="RUN: echo client-merger", check="true")
    assert (first["state"], first["error"]) == ("done", None)
    assert not [it for it in first["warnings"] if "own home" in it]
    assert count_runs(box, first) == 1, "the agent's own temporary files caused a second run"
    assert set(profile.glob("dot-*/*")) == before

    store_as_before(box, profile, 1)
    (other := box.user_home / "other").mkdir()
    second = box.finish(profile=kind, prompt="RUN: echo second-task", cwd=str(other))
    assert (second["state"], second["error"]) == ("done", None)
    assert holders(box, 2, "client-merger") == []
    assert "client-merger" in follow_up(box, model, 1)

    box.cli("done", 2)
    assert box.call("worker.prune", older_than_ms=0, ids=[2])["workers"]
    box.cli("reopen", 2)
    assert "second-task" in follow_up(box, model, 2)


@pytest.mark.parametrize("kind", ["cc", "opencode"])
def test_open_shows_the_tasks_conversation(box, model, kind):
    profile = box.home / "profiles" / agent_profile(box, kind, model)
    if kind == "cc":
        answered = {
            "customApiKeyResponses": {"approved": [box.stdout(KEY_END, profile=kind)]},
            "projects": {str(box.user_home): {"hasTrustDialogAccepted": True}},
        }
        (profile / "dot-claude/.claude.json").write_text(json.dumps(answered))
    task = box.finish(profile=kind, prompt="remember the walrus")["id"]
    assert "remember the walrus" in follow_up(box, model, task)
    with terminal(box) as screen:
        screen.type(f"PATH={box.env['PATH']} {AGENT_BOX} open {task}")
        screen.expect("remember the walrus")
