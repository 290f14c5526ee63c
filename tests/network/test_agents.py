"""Each real agent reaches its model through the proxy."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from agent_box.core.agents import AGENT_TYPES
from tests.support.agents import agent_profile, scripted_model
from tests.support.web import OwnProxy, serving

pytestmark = [pytest.mark.agents, pytest.mark.parametrize("agent_type", AGENT_TYPES)]


def finish_a_job(box, agent_type, model, **options):
    profile = agent_profile(box, agent_type, model)
    worker = box.finish(profile=profile, prompt="RUN: touch made", **options)
    assert worker["state"] == "done", box.cli("logs", worker["id"])
    assert (box.project / "made").exists()
    assert worker["blocked"] is None


def test_a_model_known_by_name_needs_no_flag(box, agent_type):
    with scripted_model() as model, serving(OwnProxy) as proxy:
        proxy.ports = {"model.site.test": urlsplit(model.url).port}
        box.env["http_proxy"] = box.env["https_proxy"] = f"http://{proxy.at}"
        finish_a_job(box, agent_type, SimpleNamespace(url="http://model.site.test"))
