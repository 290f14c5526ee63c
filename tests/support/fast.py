"""The pytest plugin that chooses the tests of `scripts/test --fast`.

It runs the tests marked `fast`, and every test that works inside pytest's own process. So a new
unit test joins by itself, and a new test that needs a program or a supervisor stays out by itself.
"""

import sys

import pytest

PLAIN_FIXTURES = {
    *("anyio_backend", "capfd", "caplog", "capsys", "monkeypatch", "request"),
    *("tmp_path", "tmp_path_factory"),
}
SLOW_MARKERS = {"agents", "hypothesis", "root", "systemd", "wine"}
NEW_PROCESS = {"os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"}

_in_unmarked_test = False


def pytest_configure():
    sys.addaudithook(_leave_out_if_a_process_starts)


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not _is_wanted(item)])
    items[:] = filter(_is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    global _in_unmarked_test
    _in_unmarked_test = not item.get_closest_marker("fast")
    try:
        return (yield)
    finally:
        _in_unmarked_test = False


def _is_wanted(item):
    markers = {marker.name for marker in item.iter_markers()}
    parameters = item.callspec.params if hasattr(item, "callspec") else ()
    fixtures = set(item.fixturenames).difference(parameters)
    return "fast" in markers or (fixtures <= PLAIN_FIXTURES and not markers & SLOW_MARKERS)


def _leave_out_if_a_process_starts(event, _):
    if _in_unmarked_test and event in NEW_PROCESS:
        pytest.skip("they start a process, and are not marked fast")
