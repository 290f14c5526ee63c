"""From a subfolder, an agent has the project's instructions, and `--repo` adds the rest."""

import pytest

from agent_box.core.agents import AGENT_TYPES
from tests.support.agents import agent_profile, scripted_model


@pytest.fixture
def web(repo, put):
    return put("project/packages/web/page", "page\n").parent


def test_instructions_arrive_and_nothing_beside_them(box, web, put, link, inside):
    put("project/AGENTS.md", "Top. See @docs/style.md and @../diary.md and @.env\n")
    put("project/docs/style.md", "Style.\n"), put("project/.claude/rules/a/b.md", "Rule.\n")
    link("project/packages/CLAUDE.md", "../AGENTS.md")
    link("project/GEMINI.md", put("diary.md", "hush"))
    link("project/QWEN.md", put("project/.env", "hush"))
    put("project/docs/other.md", "hush"), put("project/.claude/settings.local.json", "hush")
    script = (
        "cd ../..; cat packages/CLAUDE.md docs/style.md .claude/rules/a/b.md; grep -Rs . ~ || :"
    )
    seen = inside(f"{script}; touch AGENTS.md 2>&1 || :", cwd=str(web))
    assert seen.startswith("Top. See @docs/style.md and @../diary.md and @.env\nStyle.\nRule.\n")
    assert "hush" not in seen
    assert "Read-only" in seen


def test_without_repo_one_line_says_that_git_will_not_work(box, repo, web):
    assert box.cli("run", "--", "true", cwd=web).stderr.count("--repo") == 1
    assert box.finish("true", cwd=str(web), ro=[str(repo)])["warnings"] == []
    assert box.finish("true", cwd=str(web), repo=True)["warnings"] == []


def test_with_repo_git_works_and_the_rest_is_read_only(box, web, host):
    script = """cat ../../file; git add .; git commit -qm page; git status --short
        for path in file new .git/config .git/hooks/x; do ! touch ../../$path; done"""
    assert box.cli("run", "--repo", "--", "sh", "-ec", script, cwd=web).stdout == "one\n"
    assert host("git log -1 --format=%s; ls . .git/hooks/x 2>/dev/null; :") == (
        "page\n.:\nfile\npackages\n"
    )


def test_a_repository_of_dotfiles_does_not_make_home_a_project(box, host, put):
    host("git init -q ~")
    assert box.finish("true")["warnings"] == []
    assert "not in one" in box.cli("run", "--repo", "--", "true", code=None).stderr


@pytest.mark.agents
@pytest.mark.parametrize("kind", [kind for kind in AGENT_TYPES if kind != "acp"])
def test_a_real_agent_reads_them_and_its_shell_keeps_the_path(box, web, put, kind):
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md", "HERMES.md"):
        put(f"project/{name}", "Indent with seven spaces.\n")
    box.script("mine", "echo found >result")
    with scripted_model() as model:
        profile = agent_profile(box, kind, model)
        needs_git = kind == "copilot"
        worker = box.finish(profile=profile, prompt="RUN: mine", cwd=str(web), repo=needs_git)
    assert worker["state"] == "done", worker
    assert (web / "result").read_text() == "found\n"
    assert "seven spaces" in str(model.requests)
