"""The user's indexes, versions, PATH and umask arrive. The tokens beside them do not."""

import pytest

from agent_box.core.sandbox import Sandbox
from agent_box.core.settings.client_env import client_env
from agent_box.core.settings.secrets import may_hold_secret, without_logins

EVERYTHING = "env; grep -rsD skip . ~ || :"
INDEX = "https://ada:hush@index.test/simple"
FILES = {
    ".npmrc": f"@auth:registry={INDEX}\n//index.test/:_authToken=hush\n_auth=hush\n; old=hush\n",
    ".config/pnpm/rc": f"registry = {INDEX} # hush\nnpm_token=hush\n",
    ".yarnrc": f'registry "{INDEX}"\n"//index.test/:_password" hush\n',
    ".yarnrc.yml": f"npmScopes:\n  a:\n    npmRegistryServer: {INDEX}\n    npmAuthIdent: hush\n",
    ".bunfig.toml": f'[install]\nregistry = {{ url = "{INDEX}", token = "hush" }}\n',
    ".config/pip/pip.conf": f"[global]\nextra-index-url =\n  {INDEX}\n  {INDEX}?key=hush\n",
    ".config/uv/uv.toml": f'publish-token = "hush"\n[[index]]\nurl = "{INDEX}" # hush\n',
    ".config/pypoetry/config.toml": f'[repositories.a]\nurl = "{INDEX}"\n[pypi-token]\na = "hush"',
    ".condarc": f"channels:\n  - {INDEX}\n  - https://index.test/t/hush0123456789abcdef/main\n",
    ".cargo/config.toml": f'[registries.a]\nindex = "{INDEX}"\ntoken = "hush"\n[env]\nA = "hush"\n',
    ".config/go/env": f"GOPROXY={INDEX},direct\nGOAUTH=echo hush\n",
    ".config/mise/config.toml": f'[plugins]\na = "{INDEX}"\n[env]\nA = "hush"\n[tasks]\nb = "hush"',
    ".m2/settings.xml": (
        f"<settings><servers><server><password>hush</password></server></servers>"
        f"<mirrors><mirror><url>{INDEX}</url></mirror></mirrors></settings>"
    ),
}
BESIDE = (".cargo/credentials.toml", ".netrc", ".pypirc", ".config/pypoetry/auth.toml")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_index_arrives_without_its_token(inside, put, spec, saved):
    for name, text in (FILES | dict.fromkeys(BESIDE, "hush")).items():
        put(name, saved(text))
    seen = inside(EVERYTHING)
    told = Sandbox(spec()).explain()
    assert "hush" not in seen + str(told)
    with_index = [line for line in seen.splitlines() if "https://index.test/simple" in line]
    assert [name for name in FILES if not any(f"/{name}:" in it for it in with_index)] == []
    assert [name for name in FILES if not any(f"/{name}: " in it for it in told["left_out"])] == []


def test_mavens_mirrors_are_read_as_xml(inside, put):
    put(".m2/settings.xml").write_bytes(
        """<?xml version="1.0" encoding="GBK"?>
        <settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><mirrors>
          <!-- 镜像 <mirror><url>https://hush.test</url></mirror> -->
          <mirror ><name>R&amp;D</name><url><![CDATA[https://ada:hush@m.test]]></url></mirror>
        </mirrors></settings>""".encode("gbk")
    )
    assert "".join(inside("cat ~/.m2/settings.xml").split()) == (
        "<settings><mirrors><mirror><name>R&amp;D</name><url>https://m.test</url></mirror>"
        "</mirrors></settings>"
    )


def test_variables_arrive_without_their_tokens(box):
    env = {"UV_INDEX_URL": INDEX, "npm_config_registry": INDEX, "ASDF_NODEJS_VERSION": "22"}
    env |= dict.fromkeys(("NPM_TOKEN", "UV_PUBLISH_TOKEN", "CARGO_REGISTRIES_A_TOKEN"), "hush")
    assert "hush" not in str(client_env(env))
    seen = box.stdout("env", client_env=box.env | env)
    assert "hush" not in seen
    assert seen.count("=https://index.test/simple\n") == 2
    assert "ASDF_NODEJS_VERSION=22\n" in seen


def test_a_file_that_cannot_be_parsed_is_named_and_not_quoted(put, spec):
    put(".config/uv/uv.toml", "token = hush")
    [warning] = Sandbox(spec()).warnings
    assert "uv.toml" in warning
    assert "hush" not in warning


def test_a_proxy_in_a_file_stays_only_on_the_hosts_network(inside, put):
    put(".npmrc", "https-proxy=http://ada:hush@proxy.test\nfund=false\n")
    assert inside("cat ~/.npmrc") == "https-proxy=http://proxy.test\nfund=false\n"
    assert inside("cat ~/.npmrc", net="none") == "fund=false\n"


def test_linked_dotfiles_count_but_not_a_link_above_the_project(box, inside, put, link):
    link(".config", put("dotfiles/config/go/env", "GOFLAGS=-v\n").parents[1])
    link(".tool-versions", put("dotfiles/versions", "nodejs 22\n"))
    link("project/.nvmrc", put("dotfiles/config/keys", "hush"))
    deep = put("project/a/.python-version", "3.12\n").parent / "b"
    deep.mkdir()
    script = "cat ~/.config/go/env ~/.tool-versions ../.python-version; touch ~/.config/new"
    seen = inside(f"{script}; {EVERYTHING}", cwd=str(deep))
    assert seen.startswith("GOFLAGS=-v\nnodejs 22\n3.12\n")
    assert "hush" not in seen


def test_a_managers_folder_comes_without_the_token_in_it(box, inside, put):
    put("nvm/nvm.sh", "echo nvm\n"), put("nvm/versions/node/v22/etc/npmrc", "hush")
    put("nvm/.cache/log", "hush"), put("notes/diary", "hush")
    locations = {"NVM_DIR": f"{box.user_home}/nvm", "RUSTUP_HOME": f"{box.user_home}/notes"}
    seen = inside(
        f'. "$NVM_DIR/nvm.sh"; ls "$NVM_DIR/versions/node"; {EVERYTHING}', locations=locations
    )
    assert seen.startswith("nvm\nv22\n")
    assert "hush" not in seen


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_a_login_shell_keeps_the_path(box, inside, put, shell):
    put("it's mine/bin/ls", "#!/bin/sh\necho mine\n"), put(".profile", "export A=hush\n")
    env = {"HOME": box.env["HOME"], "PATH": f"{box.user_home}/it's mine/bin:/usr/bin:/bin"}
    assert inside(f"{shell} -lc 'ls; printf %s $A'", env=env) == "mine\n"


def test_the_umask_is_the_clients(box):
    for mask in (0o077, 0o002):
        assert box.cli("run", "--", "sh", "-c", "umask", umask=mask).stdout == f"{mask:04o}\n"


@pytest.mark.parametrize(
    "text",
    [
        "/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-git-lfs/bin/git-lfs clean -- %f",
        "log --author=me --pretty=format:'%h %an' -u",
        "ssh://git@git.test/project",
        "sparse+https://index.test/api/v1/crates/",
    ],
)
def test_an_ordinary_value_is_no_secret(text):
    assert not may_hold_secret(text)
    assert without_logins(text) == text
