"""With no proxy of the user's: what is resolved, and which addresses are reached."""

import pytest

from tests.support.network import STATUS, python, run
from tests.support.web import Site, serving

pytestmark = pytest.mark.root


def test_a_name_that_is_not_admitted_is_never_resolved(box, world):
    script = f"getent hosts one.test >&2; {STATUS} two.test; {STATUS} https://three.test"
    assert run(box, script) == ("403 403 ", ["two.test:80", "three.test:443"])
    python(box, f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'four', {(world.lan, 53)})")
    with pytest.raises(BlockingIOError):
        world.dns.recv(512)
    run(box, "curl -s five.test || :", "five.test")
    assert b"five" in world.dns.recv(512)


def test_an_admitted_name_is_reached_on_any_port(box, world, site):
    with (
        serving(Site, folder=site.folder, address=(world.public, 80)),
        serving(Site, folder=site.folder, address=(world.public, 0)) as other,
    ):
        script = f"curl -s public.site.test/hello public.site.test:{other.port}/hello"
        assert run(box, script, "public.site.test") == ("hello\n" * 2, [])
        assert run(box, script, "public.site.test:80")[1] == [f"public.site.test:{other.port}"]


@pytest.mark.parametrize("net", ["standard", "public"])
def test_the_local_network_is_reached_only_by_an_admitted_address(box, world, site, net):
    with serving(Site, folder=site.folder, address=(world.lan, 80)) as lan:
        script = f"{STATUS} {lan.at}/hello; {STATUS} lan.site.test/hello"
        refused = ("403 403 ", [lan.at, "lan.site.test:80"])
        assert run(box, script, net=net) == run(box, script, "lan.site.test", net=net) == refused
        assert lan.seen == []
        assert run(box, script, "lan.site.test", lan.at, net=net) == ("200 200 ", [])


def test_public_leaves_out_this_machines_own_public_address(box, world, site):
    with serving(Site, folder=site.folder, address=(world.public, 80)) as own:
        script = f"{STATUS} {own.at}/hello; {STATUS} public.site.test/hello"
        assert run(box, script, net="public")[0] == "403 403 "
        assert own.seen == []


@pytest.mark.parametrize("net", ["standard", "public"])
def test_the_users_registry_on_the_local_network_is_only_read(box, world, site, net):
    with serving(Site, folder=site.folder, address=(world.lan, 80)):
        box.env["GOPROXY"] = "http://lan.site.test,direct"
        script = f"{STATUS} lan.site.test/hello; {STATUS} -d a lan.site.test"
        assert run(box, script, net=net) == ("200 403 ", ["lan.site.test:80"])
