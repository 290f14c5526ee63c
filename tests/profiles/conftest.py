import pytest

from agent_box.core.settings.home import Home


@pytest.fixture
def home(box, monkeypatch):
    """The throwaway user's state, for calls made in the test's own process."""
    monkeypatch.setenv("HOME", str(box.user_home))
    monkeypatch.setenv("AGENT_BOX_HOME", str(box.home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME", "DSH_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Home()
