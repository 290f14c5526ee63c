import re
from pathlib import Path

TESTS = Path(__file__).parents[1]


def test_each_test_that_is_named_for_a_claim_exists():
    page = (TESTS / "README.md").read_text()
    files = list(TESTS.glob("*/test_*.py"))
    known = {file.name for file in files}
    for file in files:
        known.update(re.findall(r"^(?:async )?def (test_\w+)", file.read_text(), re.MULTILINE))
    named = set(re.findall(r"`(test_[\w.]+)`", page))
    assert named
    assert named - known == set()
