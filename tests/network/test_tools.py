"""pip, npm and git fetch over HTTPS through the proxy, but only from a listed host."""

import io
import json
import subprocess
import tarfile
import zipfile

import pytest

URL = "https://tls.site.test"


def publish_wheel(folder):
    (folder / "tiny").mkdir()
    with zipfile.ZipFile(folder / "tiny/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "fetched")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    options = "--isolated --disable-pip-version-check --retries 0"
    return f"python3 -m pip install -q {options} -i {URL} -t out tiny && cat out/tiny.py"


def publish_npm(folder):
    package = {"name": "tiny", "version": "1.0.0"}
    with tarfile.open(folder / "tiny.tgz", "w:gz") as archive:
        for name, text in {"package.json": json.dumps(package), "index.js": "fetched"}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    versions = {"1.0.0": package | {"dist": {"tarball": f"{URL}/tiny.tgz"}}}
    listing = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    (folder / "tiny").write_text(json.dumps(listing))
    options = "--cafile ca.pem --no-audit --no-update-notifier --fetch-retries 0"
    return f"npm install {options} --registry {URL} tiny >&2 && cat node_modules/tiny/index.js"


def publish_git(folder):
    script = """git init -q tiny; cd tiny; printf fetched >file; git add file
        git -c user.name=a -c user.email=a@a commit -qm first; git update-server-info"""
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    return f"git clone -q {URL}/tiny/.git out && cat out/file"


@pytest.mark.parametrize("publish", [publish_wheel, publish_npm, publish_git])
def test_works_through_the_proxy(box, site, own_proxy, publish):
    script = publish(site.folder)
    refused = box.finish(script, net="allow")
    assert refused["state"] == "failed"
    assert "--allow-host tls.site.test" in str(box.events(refused["id"]))
    assert own_proxy.seen == []
    assert box.stdout(script, net="allow", allow_hosts=["tls.site.test"]) == "fetched"
