"""The planner, on made-up facts: nothing here touches the disk."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_box.core.host.disk import Symlink
from agent_box.core.host.paths import parents, within
from agent_box.core.host.program import FoundProgram
from agent_box.core.host.repository import Repository
from agent_box.core.host.user_setup import UserSetup
from agent_box.core.sandbox import Spec
from agent_box.core.sandbox.plan import MountPoint, plan
from agent_box.core.sandbox.survey import HostSurvey
from agent_box_protocol.errors import BoxError

HOME, CWD, STATE = "/home/u", "/home/u/p", "/home/u/.agent-box"
PROFILE = {f"{HOME}/.hermes": f"{STATE}/profiles/h/dot-hermes"}
GIT = UserSetup(copies={f"{HOME}/.gitconfig": "x"})


def planned(asked=None, **found):
    fields = {"argv": ["sh"], "cwd": CWD, "state_root": STATE, "env": {"HOME": HOME}}
    spec = Spec(**fields | (asked or {}), max_processes=1, tmp_bytes=1)
    host = {
        "home": HOME,
        "cwd": CWD,
        "program": FoundProgram("/usr/bin/sh", shadowed=False),
        "program_file": "/usr/bin/dash",
        "system": ["/usr", "/etc"],
        "hidden": [spec.state_root],
    }
    return plan(spec, HostSurvey(**host | found))


def kinds(result):
    return {mount.path: mount.kind for mount in result.mounts}


def test_a_plain_worker_gets_only_the_allow_list():
    assert kinds(planned()) == {
        "/usr": "read",
        "/etc": "read",
        "/tmp": "private",
        "/dev/shm": "private",
        "/var/tmp": "link",
        HOME: "private",
        CWD: "write",
    }


@pytest.mark.parametrize(
    ("net", "shared"),
    [("host", True), *((it, False) for it in ("none", "allow", "standard", "public"))],
)
def test_only_net_host_shares_the_network(net, shared):
    assert planned({"net": net}).share_net is shared


def test_state_under_the_working_directory_is_hidden_and_its_parents_pinned():
    result = kinds(planned({"state_root": f"{CWD}/a/b/state"}))
    assert result[f"{CWD}/a/b/state"] == "hidden"
    assert result[f"{CWD}/a"] == result[f"{CWD}/a/b"] == "write"


def test_a_scratch_folder_shows_through_hidden_state():
    scratch = f"{STATE}/workers/1/work"
    result = kinds(planned(cwd=scratch, ro=[HOME]))
    assert (result[STATE], result[scratch]) == ("hidden", "write")


def test_a_toolchain_costs_no_mount_where_it_is_already_seen():
    result = kinds(planned(toolchains=["/home/u/t", "/home/u/t/bin", f"{CWD}/.venv", f"{STATE}/x"]))
    assert result.keys() - kinds(planned()).keys() == {"/home/u/t"}


def test_read_only_wins_and_covers_the_repository():
    repository = Repository(CWD, f"{CWD}/.git", f"{CWD}/.git", ())
    assert "write" not in kinds(planned(ro=[CWD], rw=[CWD], repositories=[repository])).values()


def test_a_toolchain_beneath_the_profile_needs_a_checked_mount_point():
    result = planned({"state": PROFILE}, toolchains=[f"{HOME}/.hermes/hermes-agent"])
    assert result.mount_points == [MountPoint(*PROFILE.values(), "hermes-agent", False)]


def test_links_and_the_git_identity_are_never_written_to_the_host():
    links = [Symlink(f"{CWD}/l", "x"), Symlink(f"{HOME}/.hermes/l", "x"), Symlink(f"{HOME}/l", "x")]
    inside = kinds(planned({"state": PROFILE}, links=links, setup=GIT))
    assert (inside[f"{HOME}/l"], inside[f"{HOME}/.gitconfig"]) == ("link", "copy")
    assert not {f"{CWD}/l", f"{HOME}/.hermes/l"} & inside.keys()
    over_home = kinds(planned(links=links, setup=GIT, rw=[HOME]))
    assert not {f"{HOME}/l", f"{HOME}/.gitconfig"} & over_home.keys()


def test_the_profile_cannot_share_a_path_with_the_working_directory():
    with pytest.raises(BoxError, match="where the agent sees its profile"):
        planned({"state": PROFILE}, cwd=f"{HOME}/.hermes")


def test_only_an_interactive_launch_that_hides_nothing_writable_may_nest():
    assert planned({"interactive": True}).user_namespaces
    assert not planned().user_namespaces
    assert not planned({"interactive": True}, rw=[HOME]).user_namespaces


paths = st.lists(st.sampled_from(["a", "a-b", "b"]), min_size=1, max_size=4).map(
    lambda names: "/".join([HOME, *names])
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    paths, paths, st.lists(paths | st.just(HOME)), st.lists(paths | st.just(HOME)), st.lists(paths)
)
def test_state_is_never_visible_or_movable(state, cwd, ro, rw, toolchains):
    def outside(some):
        return [path for path in some if not within(path, state)]

    result = planned(
        {"state_root": state},
        cwd=(outside([cwd]) or [CWD])[0],
        ro=outside(ro),
        rw=outside(rw),
        toolchains=sorted(toolchains),
    )
    order, table = [mount.path for mount in result.mounts], kinds(result)
    for index, path in enumerate(order):
        assert not set(parents(path)) & set(order[index:])
    covering = [path for path in order if within(state, path)]
    assert table[covering[-1]] in ("hidden", "private")
    assert not [path for path in order if within(path, state) and path != state]
    if table[covering[-1]] == "hidden" and table[covering[-2]] == "write":
        assert covering[-2] == next(parents(state))
