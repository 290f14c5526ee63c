import json
import os

import pytest

from tests.support.agents import scripted_model
from tests.support.scenes import STUB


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
    body = json.dumps(
        {"model": "%s", "stream": True, "messages": [{"role": "user", "content": "%s"}]}
    )
    box.script(
        "ask",
        f"""printf '{body}' "${{2:-claude-sonnet-4-5}}" "$1" | curl -sSN --fail-with-body -d @- \
            -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages" """,
    )
    env = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": model.url}
    box.cli("create", "work", "--type", "cc", "--gateway", *(f"--env={it}" for it in env), env=env)
    return "work"
