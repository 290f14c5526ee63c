"""Presets, refused hosts in the result, and the ways in which a proxy setting travels."""

import pytest

from tests.support.box import AGENT_BOX

FETCH = """class Fetch { public static void main(String[] urls) throws Exception {
    for (var url : urls) new java.net.URL(url).openStream().transferTo(System.out); } }"""


def test_a_preset_stands_for_its_hosts(box):
    told = box.json("run", "--explain", "--allow-host=@PyPI", "--allow-host=pypi.org", "--", "true")
    assert (told["net"], told["allow_hosts"]) == (
        "standard",
        ["pypi.org", "files.pythonhosted.org"],
    )
    refused = box.cli("run", "--allow-host=@pip", "--", "true", code=None)
    assert refused.returncode
    assert "@npm, @pypi, @crates, @go, @github" in refused.stderr


def test_a_preset_admits_its_hosts_and_a_refused_one_is_a_warning(box, site, own_proxy):
    own_proxy.ports["registry.npmjs.org"] = site.port
    script = "curl -s http://registry.npmjs.org/hello; curl -so /dev/null http://www.site.test/"
    done = box.cli("run", "--net=allow", "--allow-host=@npm", "--", "sh", "-c", script)
    assert done.stdout == "hello\n"
    assert "Blocked www.site.test:80" in done.stderr
    [warning] = box.call("worker.status", id=1)["warnings"]
    assert "www.site.test" in warning


@pytest.mark.toolchains
def test_a_jvm_reaches_a_host_and_trusts_the_sandboxs_authority(box, own_proxy):
    (box.project / "Fetch.java").write_text(FETCH)
    script = "java Fetch.java http://www.site.test/hello https://plugins.gradle.org/hello"
    assert box.stdout(script, allow_hosts=["www.site.test"]) == "hello\n" * 2


@pytest.mark.parametrize("source", ["relay", "login shell"])
def test_a_client_on_another_machine_gets_this_sides_proxy(box, own_proxy, source):
    proxy = box.env.pop("http_proxy")
    del box.env["HTTPS_PROXY"]
    box.env["SHELL"] = "/bin/sh"
    box.cli("status")
    relay = f"env http_proxy={proxy} {AGENT_BOX} relay"
    if source == "login shell":
        (box.user_home / ".profile").write_text(f"export http_proxy={proxy} NPM_TOKEN=hush\n")
        relay = f"{AGENT_BOX} relay"
    script = "curl -s http://www.site.test/hello; echo $NPM_TOKEN"
    options = ["--cwd", box.project, "--allow-host=www.site.test"]
    assert box.cli("--via", relay, "run", *options, "--", "sh", "-c", script).stdout == "hello\n\n"
