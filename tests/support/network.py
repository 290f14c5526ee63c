"""What the tests of a worker's network share."""

import ssl
import subprocess

from .rpc import output

STATUS = "curl -sm 50 -o /dev/null -w '%{http_code} '"


def run(box, script, *hosts, **params):
    """What the worker printed, and each `host:port` of which the user was told as blocked."""
    worker = box.finish(script, allow_hosts=list(hosts), **params)
    events = box.events(worker["id"])
    assert worker["state"] == "done", (worker, output(events), output(events, "stderr"))
    return output(events).decode(), [it["target"] for it in worker["blocked"] or ()]


def python(box, code, *hosts, **params):
    (box.project / "client.py").write_text(f"import socket\n{code}")
    return run(box, "python3 client.py", *hosts, **params)


def warnings(box):
    """Those of the latest worker, as one text."""
    latest = max(worker["id"] for worker in box.call("worker.list")["workers"])
    return " ".join(box.call("worker.status", id=latest)["warnings"])


def server_context(folder, names):
    """A server's context for `names`, from a new authority that is saved as `folder`/ca.pem."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    alternatives = ",".join(f"DNS:{name}" for name in names)
    script = f"""{new} -subj /CN=authority -addext keyUsage=keyCertSign -out ca.pem -keyout ca.key
        {new} -subj /CN=site -CA ca.pem -CAkey ca.key -out site.pem -keyout site.key \
        -addext basicConstraints=CA:FALSE -addext subjectAltName={alternatives},IP:127.0.0.1"""
    folder.mkdir(exist_ok=True)
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem", folder / "site.key")
    return context
