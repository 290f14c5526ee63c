import os

import pytest


@pytest.fixture(autouse=True)
def as_the_boxs_user(box, monkeypatch):
    for name in list(os.environ):
        if not name.startswith(("PYTEST", "COVERAGE")):
            monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.project)
