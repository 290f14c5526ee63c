"""A TOML file that is too deep or too large is refused by name, wherever it is read."""

import pytest

from agent_box.core.sandbox import Sandbox
from agent_box.core.settings.toml_file import MAX_CHARS, MAX_DEPTH, TomlFile
from agent_box_protocol.errors import BoxError

PAST_LIMITS = {
    "arrays": ("a = " + "[" * 2000 + "]" * 2000, "nested"),
    "a few arrays": ("a = " + "[" * 40 + "]" * 40, "nested"),
    "inline tables": ("a = " + "{a=" * 2000 + "1" + "}" * 2000, "nested"),
    "dotted key": ("a." * 5000 + "a = 1", "nested"),
    "quoted header": ("[" + '"a" . ' * 5000 + "a]", "nested"),
    "decimal": ("a = " + "9" * 5000, "too large"),
    "hexadecimal": ("a = 0x" + "f" * 5000, "too large"),
    "just past 64 bits": (f"a = [{2**63}]", "too large"),
    "values": ("a = [" + "1," * 100_001 + "]", "more than"),
}


@pytest.mark.parametrize("kind", PAST_LIMITS)
def test_each_kind_is_refused_in_our_files_and_left_out_of_a_tools(put, spec, kind):
    text, cause = PAST_LIMITS[kind]
    path = put(".config/uv/uv.toml", text)
    with pytest.raises(BoxError, match=rf"uv\.toml.*{cause}"):
        TomlFile(str(path))
    [warning] = Sandbox(spec()).warnings
    assert str(path) in warning
    assert cause in warning


def test_a_file_at_the_limits_is_read(put):
    text = f"b = {2**63 - 1}\n" + "a." * (MAX_DEPTH - 1) + "a = 1\n#"
    assert TomlFile(str(put("a.toml", text.ljust(MAX_CHARS)))).data["b"] == 2**63 - 1
    with pytest.raises(BoxError, match=r"a\.toml is over 1 MiB"):
        TomlFile(str(put("a.toml", text.ljust(MAX_CHARS + 1))))


@pytest.mark.parametrize(
    "text", ["a: &a [*a]", "a: " + "[" * 2000 + "]" * 2000], ids=["loop", "deep"]
)
def test_a_tools_yaml_has_the_same_limits(put, spec, text):
    put(".condarc", text)
    [warning] = Sandbox(spec()).warnings
    assert ".condarc" in warning


def test_the_command_line_names_the_file_and_the_line(box):
    box.home.mkdir(mode=0o700, exist_ok=True)
    (box.home / "config.toml").write_text("\nmax_running = 0x" + "f" * 5000)
    refusal = box.cli("run", "--", "true", code=2).stderr
    assert "config.toml, line 2: A number is too large" in refusal
