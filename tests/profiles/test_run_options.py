"""Each row of the table of run options reaches every place where an option is given."""

import subprocess
import sys
from pathlib import Path

import pytest

from agent_box.cli.arguments.run_flags import as_flags, given_options
from agent_box.cli.main import parse
from agent_box.core.settings import run_options
from agent_box.core.settings.option_kinds import SWITCH, TEXT
from agent_box.core.settings.run_options import OF_CONTINUE, OF_RUN, TABLE, Option
from agent_box.mcp.options import check_passed, offer, reaches_further
from agent_box_protocol import BoxError, options
from agent_box_protocol.methods import ContinueParams, RunParams
from tests.support.scenes import repository, stub_profile

ROOT = Path(__file__).parents[2]


def sample(option):
    if option.kind is SWITCH:
        return True
    written = [*option.kind.choices, "/a", "example.com", "2h", "2G", "2"]
    for text in written:
        try:
            return option.kind.read(text)
        except BoxError:
            continue
    raise AssertionError(f"no sample suits {option.name}")


def test_the_protocols_types_are_current():
    """scripts/schema writes them."""
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/option_types.py"], text=True)
    assert printed == Path(options.__file__).read_text()


@pytest.mark.parametrize(
    ("command", "offered", "params"),
    [(["run", "x"], OF_RUN, RunParams), (["continue", "1"], OF_CONTINUE, ContinueParams)],
    ids=["run", "continue"],
)
def test_every_flag_becomes_a_field(command, offered, params):
    for option in offered:
        value = sample(option)
        flags = ["=".join(filter(None, pair)) for pair in as_flags(option, value)]
        assert given_options(parse([*command, *flags])) == {option.name: value}
        assert option.name in params.__annotations__


def test_every_option_is_documented_and_classed_for_mcp():
    manual = (ROOT / "docs/commands.md").read_text()
    assert [option.flag for option in TABLE if f"--{option.flag}" not in manual] == []
    assert [option.name for option in TABLE if not option.mcp] == []


def test_mcp_refuses_an_option_that_nobody_has_classed(monkeypatch):
    new = Option("new", TEXT, "new", "a new option")
    monkeypatch.setitem(run_options.BY_NAME, "new", new)
    tool = offer([new, run_options.BY_NAME["model"], run_options.BY_NAME["rw"]])(lambda **_: None)
    assert list(tool.__signature__.parameters) == ["model"]
    assert reaches_further({"new": "x"}, {})
    assert reaches_further({"from_a_newer_supervisor": True}, {})
    assert not reaches_further({"model": "x", "net": "none"}, {})


def test_mcp_may_only_lower_a_profiles_limit():
    check_passed({"memory_bytes": 5}, {"memory_bytes": 5})
    with pytest.raises(BoxError, match="at most"):
        check_passed({"memory_bytes": 6}, {"memory_bytes": 5})


@pytest.mark.parametrize("more", [["--net", "allow"], []])
def test_clearing_the_hosts_never_opens_the_network(box, more):
    box.cli("create", "w", "--type", "cc")
    profile = 'agent_type = "cc"\n[options]\nallow_hosts = ["example.com"]\n'
    (box.home / "profiles/w/profile.toml").write_text(profile)
    assert box.json("edit", "w", "--clear", "allow-host", *more)["options"] == {"net": "allow"}


def test_a_profiles_worktree_holds_for_an_agent_that_names_no_other_place(box):
    repository(box)
    stub_profile(box, "work", "--worktree")
    assert box.json("show", "work")["options"] == {"worktree": True}
    for flags, workspace in (
        (["--uncommitted", "hi"], "clone"),
        (["--no-worktree", "hi"], "copy"),
        (["--no-snapshot", "hi"], "in_place"),
        (["--scratch", "hi"], "scratch"),
        (["--", "true"], "in_place"),
    ):
        task = box.call("task.status", id=box.json("run", "-p", "work", *flags)["id"])
        assert (task["workspace"], task["options"].get("worktree")) == (workspace, None)
    box.script("claude", "touch launched")
    box.cli("launch", "work")
    assert (box.project / "launched").exists()
    assert box.json("edit", "work", "--clear", "worktree")["options"] == {}
    updated = box.call("profile.update", name="work", options={"worktree": True})
    assert updated["options"] == {"worktree": True}
