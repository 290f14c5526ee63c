import pytest

from tests.support.agents import KEY, scripted_model


@pytest.fixture
def model():
    with scripted_model(key=KEY) as model:
        yield model
