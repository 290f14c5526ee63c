import os

import pytest

from tests.support.agents import scripted_model
from tests.support.scenes import ASK, STUB


@pytest.fixture
def key():
    return f"sk-real-{os.urandom(12).hex()}"


@pytest.fixture
def model(key):
    with scripted_model(key=key) as model:
        yield model


@pytest.fixture
def profile(box, model, key):
    """`work`, whose stub agent can `RUN ask PROMPT`: one call to its model, printed."""
    box.script("claude", STUB)
    box.script("ask", ASK)
    env = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": model.url}
    box.cli("create", "work", "--type", "cc", *(f"--env={it}" for it in env), env=env)
    return "work"
