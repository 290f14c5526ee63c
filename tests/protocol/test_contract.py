import json
import pickle
import re
from pathlib import Path

import pytest

from agent_box.core.settings.config import Config
from agent_box_protocol import WORKER_STATES, BoxError, json_schema
from agent_box_protocol.errors import CODES
from agent_box_protocol.methods import METHODS
from agent_box_protocol.states import TRANSITIONS, advance
from agent_box_supervisor.rpc.handlers import HANDLERS

TESTS = Path(__file__).parents[1]
DOCS = TESTS.parent / "docs"


@pytest.mark.parametrize("state", WORKER_STATES)
def test_a_worker_ends_exactly_once(state):
    after = [advance(state, cause) for _, cause in TRANSITIONS]
    endings = ["done", "failed", "cancelled", "timed_out", "interrupted"]
    assert after == (endings if state == "running" else [state] * 5)


def test_an_error_crosses_the_wire_whole():
    error = BoxError.from_wire(
        json.loads(json.dumps(BoxError("busy", "No.", running=[7]).to_wire()))
    )
    assert (error.kind, error.code, str(error), error.data) == (
        "busy",
        -32002,
        "No.",
        {"running": [7]},
    )


def test_an_error_crosses_to_another_process_whole():
    error = BoxError("invalid", "No.", code=-32700, missing=["KEY"])
    assert pickle.loads(pickle.dumps(error)).to_wire() == error.to_wire()


def test_every_method_has_a_handler():
    assert HANDLERS.keys() == METHODS.keys()


def test_the_committed_schema_is_current():
    """scripts/schema writes it."""
    assert json.loads((DOCS / "protocol.schema.json").read_text()) == json_schema()


def test_every_method_error_and_setting_is_documented():
    for page, names in [
        ("protocol.md", [*METHODS, *CODES]),
        ("configuration.md", Config.__struct_fields__),
    ]:
        text = (DOCS / page).read_text()
        assert [name for name in names if f"`{name}`" not in text] == []


def test_every_listed_fault_has_a_test():
    listed = re.findall(r"^\| (\d+) \|", (TESTS / "README.md").read_text(), re.MULTILINE)
    source = "".join(path.read_text() for path in TESTS.rglob("test_*.py"))
    assert set(listed) == set(re.findall(r"@pytest\.mark\.fault\((\d+)\)", source))
