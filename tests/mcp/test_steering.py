"""A delegating agent attaches, comments, rewinds and undoes, within its own reach."""

import pytest

from tests.mcp.model import served
from tests.support.scenes import repository

pytestmark = pytest.mark.anyio
KEY = (
    "-----BEGIN OPENSSH PRIVATE KEY-----\n"
    + "b3BlbnNzaC1rZXkt" * 8
    + "\n-----END OPENSSH PRIVATE KEY-----\n"
)


async def finish(model, tool, **arguments):
    return await model.ask("delegate_wait", id=(await model.ask(tool, **arguments))["id"])


async def test_it_attaches_and_comments(box):
    repository(box)
    (box.project / "shot.txt").write_text("pixels")
    async with served(box) as model:
        first = await finish(model, "delegate", prompt="RUN echo two >>a.txt", attach=["shot.txt"])
        assert first["report"].endswith("/attachments/1/shot.txt")
        comment = {"path": "a.txt", "line": 2, "text": "Why?"}
        asked = {"id": 1, "comments": [comment], "attach": [str(box.project / "shot.txt")]}
        second = await finish(model, "delegate_continue", **asked)
        assert "> 2 | two\nWhy?" in second["report"]
        assert second["report"].endswith("/attachments/2/shot.txt")
        wrong = [comment | {"line": 3}]
        assert "ends at line 2" in await model.refusal("delegate_continue", id=1, comments=wrong)


async def test_it_attaches_nothing_from_outside_and_no_secret(box):
    repository(box)
    (outside := box.user_home / "private").write_text("mine")
    (box.project / ".env").write_text("API_TOKEN=4f9c2e71b8d05a634f9c2e71\n")
    (box.project / "deploy").write_text(KEY)
    (box.project / "out.png").symlink_to(outside)
    (box.project / "in.png").symlink_to(".env")
    refused = {
        **dict.fromkeys((str(outside), "../private", "../missing", "out.png"), "Only files inside"),
        **dict.fromkeys((".env", "deploy"), "holds secrets"),
        "in.png": "symbolic link",
        "~/private": "no file",
    }
    async with served(box) as model:
        await finish(model, "delegate", prompt="Begin.")
        for path, cause in refused.items():
            assert cause in await model.refusal("delegate", prompt="x", attach=[path]), path
            assert cause in await model.refusal("delegate_continue", id=1, attach=[path]), path
    assert len(box.call("worker.list")["workers"]) == 1
    box.cli("continue", 1, "--attach", ".env")


async def test_it_takes_back_its_own_work_and_not_the_users(box):
    repository(box)
    async with served(box) as model:
        await finish(model, "delegate", prompt="RUN echo good >b.txt")
        await finish(model, "delegate_continue", id=1, text="RUN touch bad")
        back = await model.ask("delegate_rewind", id=1)
        assert [it["path"] for it in back["files"]] == ["bad"]
        assert sorted(it.name for it in box.project.glob("[!.]*")) == ["a.txt", "b.txt"]
        assert "rewound" in (await finish(model, "delegate_continue", id=1))["report"]
        undone = await model.ask("delegate_undo", id=1)
        assert undone["files"] == [{"path": "b.txt", "change": "deleted"}]

        box.cli("apply", 1)
        box.cli("run", "RUN touch users")
        for number in (1, 4):
            for tool in ("delegate_undo", "delegate_rewind"):
                assert "Only they can" in await model.refusal(tool, id=number)
    assert sorted(it.name for it in box.project.glob("[!.]*")) == ["a.txt", "b.txt", "users"]


async def test_it_renews_a_stale_verdict(box):
    repository(box)
    async with served(box) as model:
        await finish(model, "delegate", prompt="RUN touch b", worktree=True, check="test -e b")
        box.cli("exec", 1, "--", "touch", "c")
        stale = await model.ask("delegate_status", id=1)
        assert (stale["verdict"], "delegate_check" in stale["next"]) == ("stale", True)
        assert (await finish(model, "delegate_check", id=1))["verdict"] == "passed"
        assert len((await model.ask("delegate_apply", id=1))["files"]) == 2
