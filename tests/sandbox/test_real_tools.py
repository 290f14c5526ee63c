"""Real package managers, with no network: warm from the user's caches, which stay as they were."""

import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from agent_box.core.sandbox import PrivateCopy, Sandbox, overlays
from tests.support.web import Site, serving

TOOLCHAINS = (Path(__file__).parents[2] / ".tools/toolchains/bin").resolve()
FINGERPRINT = "find ~ -path ~/project -prune -o -path ~/.agent-box -prune -o -type f -print0"
FINGERPRINT += " | sort -z | xargs -0 cksum"


@pytest.fixture
def index(box, tmp_path):
    """A registry that only the user's own terminal reaches."""
    box.env["PATH"] += f":{TOOLCHAINS}"
    with serving(Site, folder=tmp_path) as server:
        yield server
    # Go's cache is read-only, and an overlay's work folder is closed.
    subprocess.run(["chmod", "-R", "u+rwX", box.user_home], check=True)


@pytest.fixture
def offline(box, host):
    """Runs a script as a worker with no network, and checks that no file in home changed."""

    def run(script, **env):
        before = host(FINGERPRINT)
        printed = box.stdout(f"set -e; {script}", net="none", client_env=box.env | env)
        assert host(FINGERPRINT) == before
        return printed

    return run


def write_archive(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".whl", ".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def publish_npm(index):
    package = {"name": "tiny", "version": "1.0.0"}
    files = {"package/package.json": json.dumps(package), "package/index.js": "fetched"}
    write_archive(index.folder / "tiny.tgz", files)
    versions = {"1.0.0": package | {"dist": {"tarball": f"http://{index.at}/tiny.tgz"}}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    (index.folder / "tiny").write_text(json.dumps(listing))


@pytest.mark.toolchains
@pytest.mark.parametrize("tool", ["npm", "pnpm"])
def test_node_packages_come_from_the_users_store(box, index, offline, host, put, tool):
    publish_npm(index)
    put(".npmrc", f"registry=http://{index.at}/\naudit=false\nupdate-notifier=false\n")
    put("project/package.json", '{"dependencies": {"tiny": "1"}}')
    host(f"{tool} install")
    again = f"rm -r node_modules; {tool} install --offline >&2; cat node_modules/tiny/index.js"
    assert offline(again) == "fetched"
    assert [name for name in os.listdir(box.project) if name.startswith(".")] == []
    if tool == "pnpm":
        host("pnpm add --offline tiny@1.0.0")  # It refuses a `node_modules` from another store.


@pytest.mark.toolchains
@pytest.mark.parametrize("overlay", [True, False])
def test_pnpm_uses_the_users_store_from_a_private_copy(box, index, host, put, inside, overlay):
    publish_npm(index)
    put(".npmrc", f"registry=http://{index.at}/\nupdate-notifier=false\n")
    put("project/package.json", '{"dependencies": {"tiny": "1"}}')
    top, task = str(box.project), box.home / "workers/1"
    host(f"pnpm install; mkdir -p {task}/work {task}/mask {task}/overlay; cp *.* {task}/work")
    copy = PrivateCopy(top, f"{task}/work", top)
    if overlay:
        layers = {"mask": f"{task}/mask", "work": f"{task}/overlay"}
        copy = copy._replace(shared=[f"{top}/node_modules"], **layers)
    script = """pnpm add --offline tiny@1.0.0 >&2; rm -r node_modules; pnpm install --offline >&2
        cat node_modules/tiny/index.js; find . -name .pnpm-store"""
    assert inside(script, copy=copy, net="none") == "fetched"


@pytest.mark.toolchains
def test_uv_keeps_a_deep_venv_and_installs_from_the_users_cache(box, index, offline, host, put):
    wheel = {
        "tiny.py": "print('fetched')",
        "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1",
        "tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
        "tiny-1.dist-info/RECORD": "",
    }
    write_archive(index.folder / "tiny/tiny-1-py3-none-any.whl", wheel)
    put(".config/uv/uv.toml", f'[[index]]\nurl = "http://{index.at}"\ndefault = true\n')
    put("project/a/b/pyproject.toml", '[project]\nname="b"\nversion="1"\ndependencies=["tiny"]\n')
    base = box.user_home / "pythons/3"
    host(f"mkdir -p {base}/bin {base}/lib; cp -L /usr/bin/python3 {base}/bin")
    host(f"cp -rs /usr/lib/python3.* {base}/lib")
    moved = {"UV_CACHE_DIR": f"{box.user_home}/elsewhere"}
    host(f"cd a/b; uv sync --python {base}/bin/python3; touch .venv/mine", **moved)
    script = "cd a/b; uv run --offline --reinstall python -m tiny; ls .venv/mine"
    assert offline(script, **moved) == "fetched\n.venv/mine\n"


@pytest.mark.toolchains
def test_go_builds_from_the_users_modules(index, offline, host, put):
    module = {"go.mod": "module site.test/tiny\n", "tiny.go": 'package tiny\nconst A = "fetched"\n'}
    versions = index.folder / "site.test/tiny/@v"
    write_archive(
        versions / "v1.0.0.zip", {f"site.test/tiny@v1.0.0/{k}": module[k] for k in module}
    )
    (versions / "v1.0.0.mod").write_text(module["go.mod"])
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    put("project/go.mod", "module app\ngo 1.21\nrequire site.test/tiny v1.0.0\n")
    put("project/app.go", 'package app\nimport "site.test/tiny"\nconst B = tiny.A\n')
    host(f"go telemetry off; go env -w GOPROXY=http://{index.at} GOSUMDB=off; go mod tidy")
    assert offline("go build && go env GOPROXY") == f"http://{index.at}\n"


@pytest.mark.toolchains
@pytest.mark.parametrize("overlay", [True, False])
def test_cargo_builds_from_the_users_registry(box, index, host, put, inside, monkeypatch, overlay):
    crate = {"Cargo.toml": '[package]\nname="tiny"\nversion="1.0.0"\n', "src/lib.rs": ""}
    write_archive(index.folder / "tiny.crate", {f"tiny-1.0.0/{k}": crate[k] for k in crate})
    checksum = host(f"sha256sum {index.folder}/tiny.crate").split()[0]
    entry = {"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}, "cksum": checksum}
    listing = put("index/ti/ny/tiny", json.dumps(entry)).parents[2]
    put("index/config.json", json.dumps({"dl": f"http://{index.at}/{{crate}}.crate"}))
    host("git init -q; git add .; git -c user.name=a -c user.email=a@a commit -qm a", cwd=listing)
    put("rust/config.toml", f'[registries.mine]\nindex = "file://{listing}"\n')
    put("rust/credentials.toml", '[registries.mine]\ntoken = "hush"\n')
    needs = '[dependencies]\ntiny = { version = "1", registry = "mine" }\n'
    put("project/Cargo.toml", f'[package]\nname="app"\nversion="1.0.0"\n{needs}')
    put("project/src/lib.rs", "extern crate tiny;")
    moved = {"CARGO_HOME": f"{box.user_home}/rust"}
    host("cargo fetch; cargo metadata --format-version 1", **moved)
    if not overlay:
        monkeypatch.setattr(overlays, "can_overlay_caches", lambda *_: False)
    script = "cargo check --offline; ! grep -rs hush ~/rust"
    assert inside(script, net="none", locations=moved) == ""


@pytest.mark.toolchains
def test_mise_picks_the_version_that_it_picks_outside(box, index, offline, host, put):
    for version in ("20.0.0", "22.0.0"):
        put(f".local/share/mise/installs/node/{version}/bin/node", f"#!/bin/sh\necho {version}\n")
    put(".config/mise/config.toml", '[tools]\nnode = "20.0.0"\n[settings]\noffline = true\n')
    host("mise reshim")
    path = f"{box.user_home}/.local/share/mise/shims:{box.env['PATH']}"
    assert offline("node", PATH=path) == host("node", PATH=path) == "20.0.0\n"
    put("project/mise.toml", '[tools]\nnode = "22.0.0"\n[env]\nA = "b"\n')
    assert offline("node", PATH=path) == "22.0.0\n"


def test_a_cache_is_writable_and_nothing_in_it_lasts(box, put, inside, spec):
    entry = put(".npm/_cacache/a,b:c", "mine\n")
    put(".npm/_logs/debug.log", "hush"), put("project/web/package.json", "{}")
    poison = "cd ~/.npm/_cacache; cat a*; echo bad | tee a* new; ! grep -rs hush ~; id -u"
    assert inside(poison) == inside(poison) == f"mine\nbad\n{os.getuid()}\n"
    assert (os.listdir(entry.parent), entry.read_text()) == ([entry.name], "mine\n")
    assert Sandbox(spec()).explain()["views"] == [str(entry.parent)]


def test_a_cache_leaves_the_other_walls_standing(box, put):
    put(".cache/pip/wheel"), put("project/setup.py")
    script = "cat ~/.cache/pip/wheel; grep CapEff /proc/self/status; ! unshare -U true"
    assert box.stdout(script, net="allow").split() == ["secret", "CapEff:", "0" * 16]


def test_a_cache_that_is_too_wide_or_planted_is_not_shown(box, put, link, inside):
    put("private/diary", "hush"), put("project/setup.py")
    link("project/.cache", box.user_home / "private")
    for place in (box.user_home, box.project / ".cache", box.root):
        assert inside("grep -Rs hus[h] ~ || :", locations={"UV_CACHE_DIR": str(place)}) == ""


def test_a_projects_link_to_a_venv_elsewhere_works(box, host, inside):
    host(f"{sys.executable} -m venv --without-pip ~/venvs/a; mkdir api; ln -s ~/venvs/a api/.venv")
    assert inside("api/.venv/bin/python -c 'print(1)'") == "1\n"


def test_a_venv_whose_python_stays_hidden_cannot_be_deleted(box, put, link):
    python = put("odd/interpreter", "#!/bin/sh\necho works\n")
    kept = put("project/.venv/pyvenv.cfg")
    link("project/.venv/bin/python", python)
    assert str(python) in box.finish("rm -rf .venv")["warnings"][0]
    assert kept.exists()
    assert box.stdout(".venv/bin/python", ro=[str(python.parent)]) == "works\n"
