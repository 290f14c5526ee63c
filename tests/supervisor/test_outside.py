"""A failure on something that exists only outside the sandbox comes with the way to admit it."""

import socket

import pytest

from agent_box.core.host.outside import missed_paths
from agent_box.text.messages import for_model, for_window
from agent_box_protocol.messages import warnings_of
from tests.support.scenes import stub_profile

CONNECT = """python3 -c 'import socket, sys
try: socket.socket(socket.AF_UNIX).connect(sys.argv[1])
except OSError as error: sys.exit(f"socket {sys.argv[1]!r}: {error.strerror}")' """


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("data")
    return path


def advised(worker, flag="--ro"):
    return [text.partition(f"{flag} ")[2] for text in worker["warnings"] if flag in text]


def test_a_path_is_named_only_if_the_command_failed_and_the_user_has_it(box):
    data = made(box.user_home / "data/set.csv")
    assert advised(box.finish(f"cat {data} {data}.gone missing")) == [str(data)]
    assert advised(box.finish(f"cat {data}; true")) == []
    assert box.stdout(f"cat {data}", ro=[str(data)]) == "data"


def test_a_links_target_is_told_to_the_user_and_not_to_a_model(box):
    data = made(box.user_home / "elsewhere/set.csv")
    (box.project / "data").symlink_to(data.parent)
    worker = box.finish("true", setup="cat data/set.csv", snapshot=True)
    (warning,) = warnings_of(worker)
    assert (advised(worker), str(data) in for_window(warning)) == ([str(data)], True)
    assert "elsewhere" not in for_model(warning)
    assert box.stdout("cat data/set.csv", ro=[str(data)]) == "data"


def test_a_socket_that_a_check_missed_is_reached_with_the_advice(box, monkeypatch):
    monkeypatch.chdir(box.user_home)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("db")
        server.listen()
        check = f"{CONNECT} {box.user_home}/db"
        paths = advised(box.finish("true", check=check))
        assert box.finish("true", check=check, ro=paths)["state"] == "done"


def test_an_agents_failed_call_is_named_although_the_agent_ends_well(box):
    data = made(box.user_home / "set.csv")
    worker = box.finish(profile=stub_profile(box), prompt=f"CALL 1 cat {data}")
    assert (worker["state"], advised(worker)) == ("done", [str(data)])


def test_a_port_of_the_users_is_reached_with_the_advice(box):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        script = f"curl -sS --noproxy '*' 127.0.0.1:{port}"
        worker = box.finish(script, net="none")
        assert advised(worker, "--net") == [f"allow --allow-host 127.0.0.1:{port}"]
        script = f"bash -c ': </dev/tcp/127.0.0.1/{port}'"
        assert box.finish(script, net="allow", allow_hosts=[f"127.0.0.1:{port}"])["state"] == "done"
    assert advised(box.finish(f"curl -sS 127.0.0.1:{port}", net="none"), "--net") == []


@pytest.mark.parametrize(
    "line",
    [
        "cat: {}: No such file or directory",
        "FileNotFoundError: [Errno 2] No such file or directory: '{}'",
        "Error: ENOENT: no such file or directory, open '{}'",
        "\x1b[31mls: cannot access ‘{}’\x1b[0m",
    ],
)
def test_the_usual_ways_to_say_it(tmp_path, line):
    data = made(tmp_path / "my data/a.csv")
    found = missed_paths(line.format(data), f"{tmp_path}/p", "/home/x", "/s", lambda _: False)
    assert [it.path for it in found] == [str(data)]


def test_credentials_and_ways_out_are_never_advised(tmp_path, monkeypatch):
    names = [".ssh/config", ".aws/config", ".config/gh/hosts.yml", ".netrc", "work/prod.pem"]
    names += [".local/share/tool/data", ".cache/hub/token", "other/.env", "state/db"]
    for name in names:
        made(tmp_path / name)
    (tmp_path / "innocent").symlink_to(".ssh/config")
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("docker.sock")
    names += ["innocent", "docker.sock", ".ssh", ".cache/hub", "other", "", ".."]
    output = "".join(f"cat: ~/{name}: No such file or directory\n" for name in names)
    home = str(tmp_path)
    assert not list(missed_paths(output, f"{home}/p", home, f"{home}/state", lambda _: False))


@pytest.mark.parametrize("folder", ["puppeteer", "Cypress"])
def test_a_downloaded_browser_is_there(box, folder):
    (box.project / "package.json").write_text("{}")
    assert box.stdout(f"cat {made(box.user_home / '.cache' / folder / 'browser')}") == "data"
