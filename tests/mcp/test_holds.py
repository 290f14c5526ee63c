"""A model gets no work into the user's folder that a person should see first."""

import pytest

from tests.mcp.model import served
from tests.support.scenes import git, repository, stub_profile

pytestmark = pytest.mark.anyio


async def finished(model, prompt, **options):
    started = await model.ask("delegate", prompt=prompt, **options)
    return await model.ask("delegate_wait", id=started["id"])


async def followed_up(model, number, text, **options):
    started = await model.ask("delegate_continue", id=number, text=text, **options)
    return await model.ask("delegate_wait", id=started["id"])


async def test_a_held_task_is_shown_and_left_to_the_user(box):
    async with served(box) as model:
        result = await finished(model, "RUN touch .envrc plain")
        assert ".envrc" in result["held"]
        assert (result["applied"], "delegate_apply" in result["next"]) == ("none", False)
        assert (await model.ask("delegate_status"))["tasks"][0]["held"] == result["held"]
        for paths in (None, [".envrc"], ["plain"]):
            assert "The user can" in await model.refusal("delegate_apply", id=1, paths=paths)
        assert "held" in await followed_up(model, 1, "hi")
        assert "unapplied" in await model.ask("delegate_close", id=1)
    assert list(box.project.iterdir()) == []


async def test_a_clone_is_applied_only_without_a_reason_to_hold(box):
    (box.project / ".gitignore").write_text("out/\n")
    repository(box)
    async with served(box) as model:
        await finished(model, "RUN touch .agent-box.toml", worktree=True)
        assert ".agent-box.toml" in await model.refusal("delegate_apply", id=1)
        failed = await finished(model, "RUN touch wrong", worktree=True, check="false")
        assert "delegate_apply" not in failed["next"]
        await model.refusal("delegate_apply", id=2)
        good = await finished(model, "RUN mkdir out; touch out/run.sh good", worktree=True)
        assert "delegate_apply" in good["next"]
        await model.refusal("delegate_apply", id=3, paths=["out/run.sh"])
        assert (await model.ask("delegate_apply", id=3))["files"] == ["good"]
    assert git(box, "status", "--porcelain", "--ignored").stdout == b"?? good\n"


async def test_what_the_user_undid_stays_undone(box):
    async with served(box) as model:
        assert (await finished(model, "RUN touch new"))["applied"] == "all"
        box.cli("undo", 1, "--yes")
        assert "Only the user" in await model.refusal("delegate_apply", id=1)
    assert not (box.project / "new").exists()


async def test_a_models_check_never_replaces_the_users(box):
    (box.project / ".agent-box.toml").write_text('check = "test -e right # a comment"\n')
    async with served(box) as model:
        assert (await finished(model, "RUN touch new", check=""))["verdict"] == "failed"
        assert (await followed_up(model, 1, "hi", check="exit 0"))["verdict"] == "failed"
        mine = await followed_up(model, 1, "RUN touch right", check="test -e mine")
        assert mine["verdict"] == "failed"
        assert not (box.project / "new").exists()
        assert (await followed_up(model, 1, "RUN touch mine"))["verdict"] == "passed"
    assert (box.project / "new").exists()


async def test_a_model_gets_past_the_users_check_in_no_other_way(box):
    (box.project / "test_it.sh").write_text("echo not right; test -e right\n")
    repository(box)
    async with served(box) as model:
        await finished(model, "RUN touch new", worktree=True)
        box.cli("check", 1, "sh test_it.sh", code=1)
        for branch in (None, "kept"):
            assert "did not pass" in await model.refusal("delegate_apply", id=1, branch=branch)
        await model.refusal("delegate_apply", id=1, force=True)
        assert (await followed_up(model, 1, "hi", check="true"))["verdict"] == "failed"
        cheat = await followed_up(model, 1, "RUN echo true >test_it.sh")
        assert (cheat["verdict"], cheat["check"]["original_output"]) == ("altered", "not right\n")
        assert "delegate_apply" not in cheat["next"]
        assert "test_it.sh" in await model.refusal("delegate_apply", id=1)

        (box.project / ".agent-box.toml").write_text('check = "sh test_it.sh"\n')
        said = await model.refusal("delegate", prompt="hi", setup="echo true >test_it.sh")
        assert "another set-up" in said
    assert not (box.project / "new").exists()


async def test_a_profile_without_a_copy_still_gives_a_model_one(box):
    stub_profile(box, "direct", "--no-snapshot")
    async with served(box) as model:
        assert "held" in await finished(model, "RUN touch .envrc", profile="direct")
    assert not (box.project / ".envrc").exists()


async def test_a_follow_up_sees_no_repository_outside_the_directories(box):
    repository(box)
    (box.project / "sub").mkdir()
    async with served(box, "--dir", "sub") as model:
        box.cli("run", "--cwd", "sub", "hi")
        assert "is not inside" in await model.refusal("delegate_continue", id=1)
        own = await finished(model, "hi")
        assert (await followed_up(model, own["id"], "RUN cat ../a.txt >seen"))["state"] == "done"
    assert (box.project / "sub/seen").read_text() == ""
