import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_box.core.settings.units import format_duration, format_size, parse_duration, parse_size
from agent_box_protocol import BoxError


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("90", 90_000),
        ("250ms", 250),
        (" 10M ", 600_000),
        ("1h30m", 5_400_000),
        ("1.5 hours", 5_400_000),
        ("2 min 5 s", 125_000),
        ("0", 0),
    ],
)
def test_durations(text, ms):
    assert parse_duration(text) == ms


@pytest.mark.parametrize("text", ["2G", "2gb", "2 GiB", "2048M", "2147483648"])
def test_sizes(text):
    assert parse_size(text) == 2 * 1024**3


@pytest.mark.parametrize("parse", [parse_duration, parse_size])
@pytest.mark.parametrize(
    "text", ["", "-1", "m", "1h30", "1,5h", "nan", "1e3", "9" * 16, "1" * 9999]
)
def test_nonsense_is_refused(parse, text):
    with pytest.raises(BoxError) as caught:
        parse(text)
    assert repr(text)[:100] in caught.value.message


def test_a_small_bare_size_is_not_guessed_at():
    with pytest.raises(BoxError, match="needs a unit"):
        parse_size("512")


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 2**53))
def test_what_is_written_reads_back(amount):
    assert parse_duration(format_duration(amount)) == amount
    assert parse_size(format_size(amount)) == amount
