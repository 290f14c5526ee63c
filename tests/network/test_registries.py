"""Registries are only read, and their tokens stay outside."""

import base64
import json
import subprocess

import pytest

from agent_box.core.host.registries import users_registries
from agent_box.core.settings.client_env import FOR_REGISTRIES
from tests.support.network import STATUS, run, warnings
from tests.support.web import Site, serving

BASIC = "Basic " + base64.b64encode(b"ada:hush").decode()
LFS = "https://github.com/a/b.git/info/lfs/objects/batch"
NPM = "https://registry.npmjs.org"


class Private(Site):
    def do_GET(self):
        if self.headers["Authorization"] in ("Bearer hush", BASIC):
            super().do_GET()
        else:
            self.send_error(401)


def save(box, name, text):
    (path := box.user_home / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def found(box, **env):
    registries = users_registries(box.env | env, [str(box.project)])
    ours = [it for it in registries if ".test" in it["url"]]
    return {
        it["url"]: it["authorization"]
        for it in sorted(ours, key=lambda it: bool(it["authorization"]))
    }


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (".npmrc", "//a.test/x/:_authToken=${TOKEN}", {"https://a.test/x/": "Bearer hush"}),
        (".npmrc", "//a.test/:_authToken=${UNSET}", {"https://a.test/": None}),
        (
            ".npmrc",
            "//a.test/:username=ada\n//a.test/:_password=aHVzaA==",
            {"https://a.test/": BASIC},
        ),
        (".npmrc", "registry=http://a.test/\n_auth=YWRhOmh1c2g=", {"http://a.test/": BASIC}),
        (
            ".config/pnpm/rc",
            "@b:registry=http://b.test:81/\n//a.test/:_authToken=hush",
            {"http://b.test:81/": None, "https://a.test/": "Bearer hush"},
        ),
        (".yarnrc", '"@a:registry" "https://ada:hush@a.test/"', {"https://a.test/": BASIC}),
        (
            ".yarnrc.yml",
            "npmScopes: {a: {npmRegistryServer: 'https://a.test', npmAuthIdent: 'ada:hush'}}",
            {"https://a.test": BASIC},
        ),
        (
            ".config/pip/pip.conf",
            "[global]\nextra_index_url =\n https://ada:hush@a.test/r/simple/\n https://n.test/simple",
            {"https://a.test/r/": BASIC, "https://n.test/": BASIC},
        ),
        (
            ".config/uv/uv.toml",
            '[[index]]\nname = "my-a"\nurl = "https://a.test/simple"',
            {"https://a.test/": BASIC},
        ),
        (
            ".cargo/config.toml",
            '[source.a]\nregistry = "sparse+https://n.test/"',
            {"https://n.test/": None},
        ),
        (".config/go/env", "GOPROXY=https://ada:hush@a.test,direct", {"https://a.test": None}),
        (".condarc", "channels: [conda-forge, 'https://a.test/c']", {"https://a.test/c": None}),
        (
            ".m2/settings.xml",
            "<settings><mirrors><mirror><url>https://a.test/m</url></mirror></mirrors></settings>",
            {"https://a.test/m": None},
        ),
        (".npmrc", "registry=https://[\n//:_authToken=a\n//a b/:_auth=a\nca=\0", {}),
        (".yarnrc.yml", "npmScopes: [1]\nnpmRegistries: {1: 2}\nnpmRegistryServer: {}", {}),
        (".config/uv/uv.toml", "index = [1, {}]\npip = 2\nindex-url = 3", {}),
        (".cargo/config.toml", "source = 1\nhttp = 2\nnot toml", {}),
    ],
)
def test_what_the_users_settings_name(box, name, text, expected):
    save(box, ".netrc", "machine n.test login ada password hush\ndefault login a password b")
    assert found(box) == {}
    save(box, name, text)
    env = {"TOKEN": "hush", "UV_INDEX_MY_A_USERNAME": "ada", "UV_INDEX_MY_A_PASSWORD": "hush"}
    assert found(box, **{FOR_REGISTRIES + name: env[name] for name in env}) == expected


def test_a_projects_files_admit_no_host_and_direct_no_token(box):
    text = "registry=https://a.test/\n//a.test/:_authToken=${TOKEN}\n"
    planted = save(box, "project/.npmrc", text)
    save(box, "project/uv.toml", 'index-url = "https://a.test"')
    assert found(box) == found(box, NPM_CONFIG_USERCONFIG=str(planted)) == {}
    (box.user_home / ".npmrc").symlink_to(planted)
    assert found(box) == {}
    (box.project / ".git").mkdir()
    assert "a.test" not in str(users_registries(box.env, [f"{box.project}/sub"]))


def test_a_token_is_added_only_to_requests_that_read_below_its_url(box, site):
    save(box, f"{site.folder}/npm/kit", "kit")
    with serving(Private, folder=site.folder) as private:
        at = private.at
        save(
            box, ".npmrc", f"@a:registry=http://{at}/npm/\n//{at}/npm/:_authToken=${{NPM_TOKEN}}\n"
        )
        paths = (
            "npm/kit",
            "hello",
            "npm/-/npm/v1/tokens",
            "npm/../hello --path-as-is",
            "npm/a -d a",
        )
        script = "; ".join(f"{STATUS} {at}/{path}" for path in paths)
        script += f"; {STATUS} -H 'Host: other.test' {at}/npm/kit"
        script += "; env | grep 'hus[h]'; grep -rlsD skip 'hus[h]' ~ /run || :"

        def statuses(*options):
            command = ("run", *options, "--", "sh", "-c", script)
            return box.cli(*command, env={"NPM_TOKEN": "hush"}).stdout

        assert statuses() == "200 401 401 403 403 403 "
        assert statuses(f"--allow-host={at}") == "200 401 401 401 200 401 "
        assert statuses("--net=allow") == "000 " * len(script.split("curl")[1:])
    with_token = {line for line, headers in private.seen if headers["Authorization"]}
    assert with_token == {"GET /npm/kit HTTP/1.1"}
    assert subprocess.run(["grep", "-rqD", "skip", "hush", box.home]).returncode == 1


def test_a_login_in_a_variable_is_used_and_a_failed_one_is_explained(box, site, own_proxy, tls):
    with serving(Private, folder=site.folder, tls=tls) as private:
        own_proxy.ports["index.site.test"] = private.port

        def fetch(login):
            env = {"PIP_INDEX_URL": f"https://{login}index.site.test/simple"}
            script = f"{STATUS} https://index.site.test/hello; echo $PIP_INDEX_URL"
            return box.cli("run", "--", "sh", "-c", script, env=env).stdout

        assert fetch("ada:hush@") == "200 https://index.site.test/simple\n"
        assert fetch("ada:old@").startswith("401")
        assert "did not accept the token in your settings" in warnings(box)
        assert fetch("").startswith("401")
        assert "asked for a login" in warnings(box)


def test_only_requests_that_read_pass_until_the_host_is_admitted_by_name(box, own_proxy):
    download, upload = (json.dumps({"operation": it}) for it in ("download", "upload"))
    reading = [
        f"{NPM}/hello -H 'Upgrade-Insecure-Requests: 1' -H 'Upgrade: h2c'",
        f"{NPM}/-/npm/v1/security/advisories/bulk -d a",
        "https://github.com/a/b.git/git-upload-pack -d a",
        f"{LFS} -d '{download}'",
    ]
    writing = [
        f"{NPM}/mine -T big -H Expect:",
        f"{NPM}/hello -X GET -d a",
        f"{NPM}/hello -H 'X-HTTP-Method-Override: PUT'",
        f"'{NPM}/-/npm/v1/security/audits?_method=PUT' -d a",
        "https://github.com/a/b.git/git-receive-pack -d a",
        f"{LFS} -d '{upload}'",
        f"""{LFS} -d '{download[:-1]}, "Operation": "upload"}}'""",
    ]
    (box.project / "big").write_bytes(bytes(8_000_000))
    script = "; ".join(f"{STATUS} {request}" for request in (*reading, *writing))
    printed, blocked = run(box, script)
    assert printed == "200 " * len(reading) + "403 " * len(writing)
    assert blocked == ["registry.npmjs.org:443", "github.com:443"]
    assert len(own_proxy.secure.seen) == len(reading)
    script = "; ".join(f"{STATUS} {request}" for request in writing)
    assert run(box, script, "registry.npmjs.org", "github.com") == ("200 " * len(writing), [])
