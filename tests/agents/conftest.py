import pytest

from tests.support.agents import scripted_model


@pytest.fixture
def model():
    with scripted_model() as model:
        yield model
