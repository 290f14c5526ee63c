import tempfile
from pathlib import Path

import pytest

from tests.support.box import Box


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def box():
    # Not tmp_path: a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="box-") as root:
        box = Box(Path(root).resolve())
        yield box
        box.close()
