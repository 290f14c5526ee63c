"""Real programs under the default network, on the public hosts' names, with no proxy variable."""

import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.box import eventually
from tests.support.network import run, warnings
from tests.support.web import Site, serving

TOOLCHAINS = (Path(__file__).parents[2] / ".tools/toolchains/bin").resolve()
COMMIT = "git -c user.name=a -c user.email=a@a commit -qm first"
NEW_REPOSITORY = f"git init -qb main a/b; cd a/b; printf fetched >file; git add file; {COMMIT}"
toolchains = pytest.mark.toolchains


class GitServer(Site):
    """Git's own protocol over HTTP, for the repositories in `server.folder`."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        env = {"GIT_PROJECT_ROOT": str(self.server.folder), "GIT_HTTP_EXPORT_ALL": "1"}
        env |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command}
        env |= {"CONTENT_TYPE": self.headers["Content-Type"] or "", "REMOTE_USER": "ada"}
        asked = self.rfile.read(int(self.headers["Content-Length"] or 0))
        answer = subprocess.check_output(["/usr/bin/git", "http-backend"], input=asked, env=env)
        head, _, body = answer.partition(b"\r\n\r\n")
        self.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n" % (head, len(body)))
        self.wfile.write(body)

    do_POST = do_GET


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def publish_wheel(folder, _project):
    wheel = {
        "tiny.py": "fetched",
        "tiny-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1",
        "tiny-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
        "tiny-1.dist-info/RECORD": "",
    }
    name = "tiny-1-py3-none-any.whl"
    link = f'<!DOCTYPE html><a href="https://files.pythonhosted.org/{name}">{name}</a>'
    write(folder, {name: zipped(wheel), "simple/tiny/index.html": link})


def publish_npm(folder, project):
    package = {"name": "tiny", "version": "1.0.0"}
    files = {"package/package.json": json.dumps(package), "package/index.js": "fetched"}
    versions = {"1.0.0": package | {"dist": {"tarball": "https://registry.npmjs.org/tiny.tgz"}}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    write(folder, {"tiny.tgz": tarred(files), "tiny": json.dumps(listing)})
    manifest = {"name": "app", "version": "1.0.0", "dependencies": {"tiny": "1"}}
    settings = "update-notifier=false\nfetch-retries=0\n//registry.npmjs.org/:_authToken=own\n"
    write(project, {"package.json": json.dumps(manifest), ".npmrc": settings})


def publish_crate(folder, project):
    files = {"Cargo.toml": '[package]\nname="tiny"\nversion="1.0.0"\n', "src/lib.rs": "fetched"}
    crate = tarred({f"tiny-1.0.0/{name}": text for name, text in files.items()})
    entry = {"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}}
    entry["cksum"] = hashlib.sha256(crate).hexdigest()
    where = json.dumps({"dl": "https://static.crates.io/{crate}.crate"})
    write(folder, {"tiny.crate": crate, "ti/ny/tiny": json.dumps(entry), "config.json": where})
    manifest = '[package]\nname="app"\nversion="1.0.0"\n[dependencies]\ntiny="1"\n'
    write(project, {"Cargo.toml": manifest, "src/lib.rs": ""})


def publish_module(folder, _project):
    module = {"go.mod": "module site.test/tiny\n", "file": "fetched"}
    packed = zipped({f"site.test/tiny@v1.0.0/{name}": text for name, text in module.items()})
    files = {"zip": packed, "mod": module["go.mod"], "info": '{"Version": "v1.0.0"}'}
    write(folder, {f"site.test/tiny/@v/v1.0.0.{end}": files[end] for end in files})


def publish_file(folder, _project):
    write(folder, {"file": "fetched"})


NODE_FILE = "cat node_modules/tiny/index.js"
# Cargo took its index over plain HTTPS by default only from 1.70.
CARGO = "RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_SPARSE_REGISTRY=true cargo fetch"
GO = "GOSUMDB=off GOFLAGS=-modcacherw go mod download site.test/tiny@v1.0.0"
FETCH = "fetch('https://github.com/file').then(r => r.text()).then(t => process.stdout.write(t))"
TOOL_NAMES = ("pip", "uv", "npm", "pnpm", "cargo", "go", "curl", "node")
TOOLS = [
    pytest.param(
        publish_wheel, "python3 -m pip install --retries 0 -t out tiny", "cat out/tiny.py"
    ),
    pytest.param(
        publish_wheel, "uv pip install --target out tiny", "cat out/tiny.py", marks=toolchains
    ),
    pytest.param(publish_npm, "npm install", NODE_FILE),
    pytest.param(publish_npm, "pnpm install", NODE_FILE, marks=toolchains),
    pytest.param(
        publish_crate, CARGO, "cat ~/.cargo/registry/src/*/*/src/lib.rs", marks=toolchains
    ),
    pytest.param(publish_module, GO, "cat ~/go/pkg/mod/site.test/*/file", marks=toolchains),
    pytest.param(publish_file, "curl -fO https://raw.githubusercontent.com/file", "cat file"),
    pytest.param(publish_file, f'node -e "{FETCH}" >file', "cat file"),
]


@pytest.mark.parametrize(("publish", "fetch", "show"), TOOLS, ids=TOOL_NAMES)
def test_a_package_is_fetched_with_no_flag(box, site, own_proxy, publish, fetch, show):
    box.env["PATH"] += f":{TOOLCHAINS}"
    publish(site.folder, box.project)
    script = f"! env | grep -i '_prox[y]=' && ({fetch}) >&2 && {show}"
    assert run(box, script, env={"PIP_CONFIG_FILE": "/dev/null"}) == ("fetched", [])
    assert "reached" not in warnings(box)


def test_npm_audit_passes(box, site, own_proxy, tls):
    class NoAdvisories(Site):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    publish_npm(site.folder, box.project)
    with serving(NoAdvisories, folder=site.folder, tls=tls) as registry:
        own_proxy.ports["registry.npmjs.org:443"] = registry.port
        assert run(box, "npm install >&2 && npm audit") == ("found 0 vulnerabilities\n", [])


def test_npm_publish_is_refused_and_named(box, site, own_proxy):
    publish_npm(site.folder, box.project)
    printed, blocked = run(box, "! npm publish 2>&1")
    assert "admitted for reading only" in printed
    assert blocked == ["registry.npmjs.org:443"]
    assert [line for line, _ in own_proxy.secure.seen if not line.startswith("GET")] == []


def test_git_fetches_over_https_and_pushes_only_once_admitted(box, site, own_proxy, tls):
    subprocess.run(["sh", "-ec", NEW_REPOSITORY], cwd=site.folder, check=True)
    del box.env["GIT_SSL_CAINFO"]
    with serving(GitServer, folder=site.folder, tls=tls) as github:
        own_proxy.ports["github.com:443"] = github.port
        assert run(box, "git clone -q https://github.com/a/b; cat b/file") == ("fetched", [])
        push = "git -C b push -q origin main:new 2>&1"
        printed, blocked = run(box, f"! {push}")
        assert ("for reading only" in printed, blocked) == (True, ["github.com:443"])
        assert not (site.folder / "a/b/.git/refs/heads/new").exists()
        run(box, push, "github.com")
    assert (site.folder / "a/b/.git/refs/heads/new").exists()


@pytest.mark.root
def test_git_over_ssh(box, world, tmp_path):
    keys = f"for key in host {box.project}/login; do ssh-keygen -qt ed25519 -N '' -f $key; done"
    subprocess.run(["sh", "-ec", f"{keys}; {NEW_REPOSITORY}"], cwd=tmp_path, check=True)
    settings = (f"ListenAddress={world.public}:22", f"HostKey={tmp_path}/host", "StrictModes=no")
    settings += (f"AuthorizedKeysFile={box.project}/login.pub", "PidFile=none", "UsePAM=yes")
    serve = "mount -t tmpfs run /run; mkdir /run/sshd; exec /usr/sbin/sshd -Def /dev/null -o "
    server = box.spawn("--mount", "sh", "-ec", serve + " -o ".join(settings), program="unshare")
    assert b"listening" in server.stderr.readline()
    ssh = f"ssh -F none -i {box.project}/login -o StrictHostKeyChecking=no"
    clone = f"GIT_SSH_COMMAND='{ssh}' git clone -q root@public.site.test:{tmp_path}/a/b"
    assert run(box, f"! {clone}") == ("", ["public.site.test:22"])
    assert run(box, f"{clone} && cat b/file", "public.site.test:22") == ("fetched", [])


@pytest.mark.root
def test_psql(box, world):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    (data := box.root / "data").mkdir()
    os.chmod(box.root, 0o711)
    shutil.chown(data, "nobody")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = f"""{programs}/initdb -N -A trust -U ada {data} >/dev/null
        echo 'host all all all trust' >{data}/pg_hba.conf
        exec {programs}/postgres -D {data} -k '' -p {port} -h 127.0.0.1,{world.public}"""
    server = box.spawn("-ec", serve, program="sh", user="nobody", cwd=data)
    eventually(lambda: b"ready to accept" in server.stderr.readline())
    ask = f"{programs}/psql -U ada -p {port} -Atc 'select 1 + 1' postgres -h"
    try:
        assert run(box, f"! {ask} localhost && ! {ask} public.site.test")[0] == ""
        script = f"{ask} localhost && {ask} public.site.test"
        assert run(box, script, f"127.0.0.1:{port}", "public.site.test") == ("2\n2\n", [])
    finally:
        server.terminate()
        server.wait()
