"""`agent-box preview`: a server on a throwaway copy, reached from the host."""

import json
import re
import shutil
import signal
import socket
import subprocess
import urllib.request

import pytest

from agent_box.client import Client
from tests.support.agents import AGENTS_BIN
from tests.support.box import eventually
from tests.support.scenes import git, read_until, repository
from tests.support.wine import CLI, Windows
from tests.support.wsl.bridge import install_wslpath

VITE = AGENTS_BIN.parents[1] / "vite"


@pytest.fixture(autouse=True)
def _project(box):
    repository(box)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def serving(port, host="127.0.0.1"):
    return f"python3 -m http.server {port} --bind {host}"


def preview(box, *args):
    """The running command, and its first port."""
    process = box.spawn("preview", 1, "--json", *args)
    line = process.stdout.readline()
    assert line, process.stderr.read()
    return process, json.loads(line)


def fetch(url):
    with urllib.request.urlopen(url) as answer:
        return answer.read().decode()


def task(box, script="echo work >work.txt", *options):
    box.cli("run", "--worktree", *options, "--", "sh", "-c", script)


@pytest.mark.parametrize(
    ("host", "net"),
    [("127.0.0.1", "standard"), ("::1", "none"), ("0.0.0.0", "allow"), ("127.0.0.1", "host")],
)
def test_the_tasks_files_are_served_and_the_task_stays_as_it_was(box, port, host, net):
    task(box)
    before = box.cli("diff", 1).stdout
    script = f"echo more >>work.txt; touch ~/left; {serving(port, host)}"
    process, published = preview(box, "--net", net, "--", "sh", "-c", script)
    assert published["url"] == f"http://localhost:{port}/"
    assert fetch(f"http://127.0.0.1:{port}/work.txt") == "work\nmore\n"
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert box.sandboxed() == []
    assert box.cli("diff", 1).stdout == before
    assert not list(box.home.rglob("left"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::1"])
def test_a_port_that_is_taken_gets_another_number(box, port, host):
    task(box)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family):
        _, published = preview(box, "--", *serving(port).split())
        assert published["port"] == port != published["host_port"]
        assert fetch(published["url"] + "work.txt") == "work\n"
        # Other machines must not reach it.
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", published["host_port"]))


def test_a_port_that_windows_has_taken_gets_another_number(box, port):
    install_wslpath(box.bin, "Ubuntu", box.root)
    box.script("netstat.exe", rf"printf '  TCP    [::]:{port}    [::]:0    ABHOEREN\r\n'")
    task(box)
    assert preview(box, "--", *serving(port).split())[1]["host_port"] != port


@pytest.mark.parametrize("ending", ["client", "supervisor", "stdin"])
def test_nothing_is_left_when_it_ends(box, port, ending):
    task(box, "true", "--setup", "setsid sleep 1000 &")
    process, _ = preview(box, "--until-stdin-closes", "--", *serving(port).split())
    assert box.json("run", "--", "true")["state"] == "done"
    {"client": process.kill, "supervisor": box.kill_supervisor, "stdin": process.stdin.close}[
        ending
    ]()
    assert process.wait() == {"client": -9, "supervisor": 69, "stdin": 0}[ending]
    eventually(lambda: not box.sandboxed() and "forwarding" not in str(box.commands()))
    socket.create_server(("127.0.0.1", port)).close()
    eventually(lambda: box.call("worker.status", id=2)["state"] != "running")
    eventually(lambda: not list(box.home.glob("trash/*/work")))


def test_the_projects_command_runs_beside_the_set_ups_servers(box, port):
    setup = f"{serving(5544)} & until curl -so /dev/null localhost:5544; do sleep 0.02; done"
    task(box, "echo work >work.txt", "--setup", setup)
    assert 'preview = "npm run dev"' in box.cli("preview", 1, code=2).stderr
    command = f"curl -s localhost:5544/work.txt >fetched; {serving(port)}"
    (box.project / ".agent-box.toml").write_text(f'preview = "{command}"\n')
    process, published = preview(box)
    assert (published["port"], fetch(published["url"] + "fetched")) == (port, "work\n")
    second = json.loads(process.stdout.readline())
    assert (second["port"], second["of_setup"]) == (5544, True)


def test_its_output_cannot_drive_the_terminal_and_its_exit_code_is_passed_on(box):
    task(box)
    done = box.cli("preview", 1, "--", "sh", "-c", r"printf '\033[6n'; exit 7", code=7)
    assert r"\x1b[6n" in done.stderr
    assert "no-such" in box.cli("preview", 1, "--", "no-such", code=127).stderr
    assert (
        "agent-box shell" in box.cli("preview", box.finish("true")["id"], "--", "x", code=2).stderr
    )


def test_the_python_client_ends_it_by_closing(box, port, monkeypatch):
    task(box)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    with Client(home=box.home) as client:
        events = client.preview(1, serving(port).split())
        url = next(event["url"] for event in events if event["kind"] == "port")
        assert fetch(url + "work.txt") == "work\n"
        events.close()
        assert client.wait(2)["state"] == "cancelled"


@pytest.mark.toolchains
def test_vite_reloads_what_the_task_changes_later(box):
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": (VITE / "package.json").read_text(),
        "index.html": '<script type="module" src="/main.js"></script>',
        "main.js": "console.log('first'); import.meta.hot.accept()\n",
    }
    for name, text in files.items():
        (box.project / name).write_text(text)
    shutil.copy(VITE / "package-lock.json", box.project)
    shutil.copytree(VITE / "cache", cache := box.root / "cache")
    install = ["npm", "ci", "--offline", "--no-audit", "--cache", cache]
    subprocess.run(install, cwd=box.project, env=box.env, check=True, capture_output=True)
    git(box, "add", ".")
    git(box, "commit", "-m", "Vite")
    task(box, "sed -i s/first/second/ main.js")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        _, published = preview(box, "--", "npx", "vite", "--port", port)
    url = published["url"]
    assert "second" in fetch(url + "main.js")
    token = re.search(r'wsToken = "(.*?)"', fetch(url + "@vite/client"))[1]
    with socket.create_connection(("localhost", published["host_port"])) as link:
        head = f"""GET /?token={token} HTTP/1.1
Host: {url[7:-1]}
Origin: {url[:-1]}
Connection: Upgrade
Upgrade: websocket
Sec-WebSocket-Protocol: vite-hmr
Sec-WebSocket-Version: 13
Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==

"""
        link.sendall(head.replace("\n", "\r\n").encode())
        link.settimeout(60)
        with link.makefile("rb") as messages:
            read_until(messages, '"connected"')
            box.cli("exec", 1, "--", "sed", "-i", "s/second/third/", "main.js")
            read_until(messages, '"js-update"')
    assert "third" in fetch(url + "main.js")


@pytest.mark.wine
def test_from_windows_the_url_opens_there_and_the_preview_ends_with_its_client(box, port):
    task(box)
    get = "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode())"
    with Windows(box) as windows:
        process = windows.spawn(*CLI, "preview", 1, "--json", "--", *serving(port).split())
        url = json.loads(process.stdout.readline())["url"]
        assert windows.python("-c", get, url + "work.txt").stdout.strip() == "work"
        process.kill()
        eventually(lambda: not box.sandboxed())
