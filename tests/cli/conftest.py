import pytest

from tests.support.scenes import stub_profile
from tests.support.terminal import Terminal


@pytest.fixture
def work(box):
    """The options that choose a stub agent."""
    return "-p", stub_profile(box)


@pytest.fixture
def terminal(box):
    terminal = Terminal(box)
    yield terminal
    terminal.close()
