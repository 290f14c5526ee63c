import tempfile
from pathlib import Path

import pytest

from tests.support.release import Release


@pytest.fixture(scope="session")
def release():
    with tempfile.TemporaryDirectory(prefix="release-") as folder:
        yield Release(Path(folder))
