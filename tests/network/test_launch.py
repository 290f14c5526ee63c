"""A private network with no supervisor."""

import pytest

from tests.support.box import eventually


@pytest.fixture(autouse=True)
def profile(box):
    box.script("claude", 'exec sh -c "$SCRIPT"')
    box.cli("create", "mine", "--type", "cc")


def launch(box, script, *options, **how):
    return box.cli("launch", "--env", f"SCRIPT={script}", *options, "mine", **how)


def test_a_launch_gets_a_proxy_that_ends_with_it(box, own_proxy):
    script = "curl -sS www.site.test/hello other.test; env | grep hunter[%]; ls /proc/$$/fd; exit 7"
    done = launch(box, script, "--net=standard", "--allow-host", "www.site.test", code=7)
    hello, refusal, *descriptors = done.stdout.splitlines()
    assert (hello, descriptors, done.stderr) == ("hello", ["0", "1", "2"], "")
    assert refusal.startswith("agent-box: other.test:80 is blocked.")
    eventually(lambda: not box.processes())
    assert not (box.home / "supervisor.sock").exists()


def test_a_model_on_localhost_is_admitted(box, site):
    url = f"http://localhost:{site.port}"
    options = ("--net", "allow", "--env", f"ANTHROPIC_BASE_URL={url}")
    script = f"curl -sS {url}/hello; curl -sS --noproxy localhost {url}/hello"
    assert launch(box, script, *options).stdout == "hello\n" * 2


def test_a_launch_opens_tls_and_keeps_the_hosts_network_unless_asked(box, site, own_proxy):
    script = "curl -sS https://registry.npmjs.org/hello; curl -s -d a https://registry.npmjs.org/"
    assert "hello\nagent-box: registry.npmjs.org:443 is admitted for reading only" in (
        launch(box, script, "--net=standard").stdout
    )
    assert launch(box, f"curl -sS --noproxy '*' {site.at}/hello").stdout == "hello\n"


def test_a_launch_that_fails_leaves_no_proxy(box):
    assert "no scheme" in launch(box, ":", "--allow-host", "http://a.test", code=2).stderr
    assert "--id-file" in launch(box, ":", "--net", "allow", "--id-file", "no/id", code=2).stderr
    eventually(lambda: not box.processes())
    assert box.json("sessions") == []
