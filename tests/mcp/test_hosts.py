"""A model learns which hosts were blocked, and can admit none."""

import pytest

from tests.mcp.model import served
from tests.support.sites import fetch, site_behind_proxy

pytestmark = pytest.mark.anyio


async def test_a_blocked_host_is_the_users_to_admit(box):
    with site_behind_proxy(box) as site:
        async with served(box, "-p", "work") as model:
            for name, value in (("allow_hosts", ["a.test"]), ("net", "public")):
                assert f"not {name}" in await model.refusal("delegate", prompt="x", **{name: value})
            await model.ask("delegate", prompt=f"RUN {fetch('a.test', 'b.test')}")
            assert (await model.ask("delegate_wait", id=1))["warnings"] == [
                "Blocked a.test:80, b.test:80. If the task needs that, ask the user to add "
                "a.test, b.test to the project's allowed hosts."
            ]
            assert site.seen == []
            box.cli("allow", "a.test")
            await model.ask("delegate_continue", id=1, text=f"RUN {fetch('a.test')}")
            assert "warnings" not in await model.ask("delegate_wait", id=2)
            assert len(site.seen) == 1
