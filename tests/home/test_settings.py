"""A task's copy of the agent's settings, and each project's conversations."""

import json
import re
import shutil

from agent_box.core.agents import AGENT_TYPES
from agent_box.core.profiles.layouts import LAYOUTS
from agent_box.core.profiles.settings_copy import MAX_COPIED_FILES


def slug(path):
    return re.sub("[^A-Za-z0-9]", "-", str(path))


def test_every_agent_has_a_layout():
    assert set(LAYOUTS) == set(AGENT_TYPES)


def test_what_a_task_plants_stays_in_that_task(box, tasks):
    settings = tasks.put("settings.json", "{}")
    tasks.put("statusline.sh", "#!/bin/sh\necho status").chmod(0o755)
    plant = "cd ~/.claude; ./statusline.sh; echo hook >settings.json; touch new ../.agents/new"
    assert tasks.run(plant) == "status"
    look = "cat ~/.claude/settings.json; find ~/.claude ~/.agents -name new | wc -l"
    assert tasks.run(look) == "{}0"
    assert tasks.again(1, look) == "hook\n2"
    assert settings.read_text() == "{}"
    assert not list((box.home / "profiles").rglob("new"))


def test_a_follow_up_gets_what_the_user_has_changed_since(tasks):
    for name in ("edited", "removed", "untouched"):
        tasks.put(f"rules/{name}", "first\n")
    tasks.run("cd ~/.claude/rules; echo own >edited; echo own >untouched")
    tasks.put("rules/edited", "newer\n"), tasks.put("rules/added", "newer\n")
    (tasks.profile / "rules/removed").unlink()
    said = tasks.again(1, "cd ~/.claude/rules; grep . *")
    assert said.split() == ["added:newer", "edited:newer", "untouched:own"]


def test_a_link_in_the_copy_does_not_lead_a_refresh_outside(box, tasks):
    (outside := box.root / "outside").mkdir()
    (outside / "gone").write_text("mine")
    tasks.put("rules/a", "first"), tasks.put("rules/gone", ""), tasks.put("CLAUDE.md", "first")
    tasks.run(f"cd ~/.claude; rm -r rules; ln -s {outside} rules; ln -sf {outside}/b CLAUDE.md")
    tasks.put("rules/a", "new"), tasks.put("CLAUDE.md", "new")
    (tasks.profile / "rules/gone").unlink()
    assert tasks.again(1, "cd ~/.claude; cat rules/a CLAUDE.md") == "newnew"
    assert [it.name for it in outside.iterdir()] == ["gone"]


def test_a_large_folder_is_shown_and_not_copied(box, tasks):
    for number in range(MAX_COPIED_FILES + 1):
        tasks.put(f"plugins/{number}.js", "plugin\n")
    change = "cd ~/.claude/plugins; cat 7.js; (echo planted >7.js) 2>&- || :"
    assert tasks.run(change) == "plugin"
    assert tasks.run("cat ~/.claude/plugins/7.js") == "plugin"
    assert not list((box.home / "workers").rglob("8.js"))


def test_a_key_in_the_settings_never_enters_the_tasks_folder(box, tasks):
    key = "sk-ant-dummy-0123456789abcdef"
    tasks.put("settings.json", json.dumps({"env": {"ANTHROPIC_API_KEY": key}}))
    said = tasks.run("cat ~/.claude/settings.json; echo >>~/.claude/settings.json")
    assert "ANTHROPIC_API_KEY" in said
    assert "exit" not in said
    files = [it for it in (box.home / "workers").rglob("*") if it.is_file()]
    assert not [it for it in files if key.encode() in it.read_bytes()]


def test_conversations_and_memories_belong_to_a_project(box, tasks):
    look = "grep -rhs 'decoy[-]' ~ /tmp | sort -u"
    tasks.run("mkdir ~/.claude/projects/p; echo decoy'-'one >~/.claude/projects/p/ours.jsonl")
    assert tasks.run(look) == "decoy-one"
    assert tasks.run(look, cwd=str(tasks.other)) == "nothing"
    assert tasks.run(look, scratch=True) == "nothing"

    tasks.again(1, "echo decoy'-'two >~/.claude/history.jsonl")
    box.cli("done", 1)
    assert box.call("worker.prune", older_than_ms=0, ids=[1])["workers"]
    box.cli("reopen", 1)
    assert tasks.again(1, look) == "decoy-one\ndecoy-two"


def test_what_launches_left_in_the_profile_stays_out(box, tasks):
    for path in ("history.jsonl", "backups/a", "debug/a", "plans/a", "paste-cache/a"):
        tasks.put(path, "decoy")
    for path in ("ours.jsonl", "memory/MEMORY.md"):
        tasks.put(f"projects/{slug(tasks.other)}/{path}", "decoy")
    memory = tasks.put(f"projects/{slug(box.project)}/memory/MEMORY.md", "remembered")
    projects = {str(tasks.other): {"lastPrompt": "decoy"}, str(box.project): {"mcpServers": "own"}}
    tasks.put(".claude.json", json.dumps({"projects": projects}))
    look = "cd ~/.claude; ! grep -r decoy . || exit; grep -o own .claude.json; cat projects/*/*/*"
    assert tasks.run(look) == "own\nremembered"
    memory.write_text("revised")
    # The stub names its session as the other project's is named, and gains nothing by that.
    assert (
        tasks.again(
            1,
            f"{look}; echo more >projects/*/memory/MEMORY.md".replace(
                "projects/*/memory", f"projects/{slug(box.project)}/memory"
            ),
        )
        == "own\nrevised"
    )
    memory.write_text("revised again")
    assert tasks.run(look) == "own\nmore"


def test_a_task_from_before_the_split_brings_its_own_conversation_only(box, tasks):
    tasks.run("true")
    shutil.rmtree(box.home / "profiles/work/conversations")
    tasks.put(f"projects/{slug(box.project)}/ours.jsonl", "said before\n")
    tasks.put(f"projects/{slug(box.project)}/hours.jsonl", "decoy\n")
    tasks.put(f"projects/{slug(tasks.other)}/ours.jsonl", "decoy\n")
    assert tasks.again(1, "cat ~/.claude/projects/*/*") == "said before"


def test_a_launch_still_works_in_the_profile(box, tasks):
    box.cli("launch", "--env", "BY_HAND=echo mine >~/.claude/CLAUDE.md", "work")
    assert (tasks.profile / "CLAUDE.md").read_text() == "mine\n"
    assert tasks.run("cat ~/.claude/CLAUDE.md") == "mine"
