"""A stand-in on loopback for as much of GitHub's and GitLab's APIs as `gh` and `glab` call."""

import contextlib
import http.server
import json
import ssl
import subprocess
import threading
from pathlib import Path

from .web import serving

FORGES_BIN = Path(__file__).parents[2] / ".tools/forges/bin"
TOKEN = "dummy-forge-token"


class Api(http.server.BaseHTTPRequestHandler):
    """`server.opened` gets each request to merge, as `head`, `base`, `title` and `text`."""

    def do_GET(self):
        self.answer(self.gitlab_project())

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/graphql"):
            self.answer({"data": self.github(asked["query"], asked.get("variables"))})
        elif self.server.opened:
            said = "Another open merge request already exists for this source branch: !1"
            self.answer({"message": [said]}, 409)
        elif self.is_logged_in():
            keys = ("source_branch", "target_branch", "title", "description")
            url = self.open(*(asked[key] for key in keys))
            self.answer({"id": 1, "iid": 1, "web_url": url, "state": "opened"}, 201)
        else:
            self.answer({})

    def github(self, query, variables):
        if "createPullRequest" in query:
            keys = ("headRefName", "baseRefName", "title", "body")
            url = self.open(*(variables["input"][key] for key in keys))
            return {"createPullRequest": {"pullRequest": {"id": "1", "url": url}}}
        if "pullRequests(" in query:
            found = [
                {"number": 1, "url": it["url"], "state": "OPEN"}
                | {"headRefName": it["head"], "baseRefName": it["base"]}
                for it in self.server.opened
            ]
            return {"repository": {"pullRequests": {"nodes": found}}}
        repository = {"id": "R", "name": "project", "owner": {"login": "me"}}
        repository |= {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}
        return {"repository": repository} if "repository(" in query else {}

    def gitlab_project(self):
        project = {"id": 1, "path": "project", "path_with_namespace": "me/project"}
        project |= {"default_branch": "main", "merge_requests_enabled": True}
        return project | {"web_url": f"https://{self.server.at}/me/project"}

    def open(self, head, base, title, text):
        url = f"https://{self.server.at}/me/project/pull/{len(self.server.opened) + 1}"
        self.server.opened.append(
            {"head": head, "base": base, "title": title, "text": text, "url": url}
        )
        self.server.was_asked.set()
        self.server.may_answer.wait()
        return url

    def is_logged_in(self):
        return TOKEN in str(self.headers)

    def answer(self, body, status=200):
        if not self.is_logged_in():
            body, status = {"message": "401 Unauthorized"}, 401
        data = json.dumps(body).encode()
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving_forge(box, program):
    """Gives the user the real `program`, and a login at the stand-in."""
    key, certificate = box.root / "forge.key", box.root / "forge.pem"
    subprocess.run(
        f"openssl req -x509 -newkey ed25519 -nodes -days 2 -subj /CN=forge -keyout {key} "
        f"-out {certificate} -addext subjectAltName=IP:127.0.0.1".split(),
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    (box.bin / program).symlink_to(FORGES_BIN / program)
    events = {"was_asked": threading.Event(), "may_answer": threading.Event()}
    with serving(Api, tls=tls, opened=[], **events) as server:
        box.env |= {"SSL_CERT_FILE": str(certificate), "DO_NOT_TRACK": "1"}
        if program == "gh":
            box.env |= {"GH_ENTERPRISE_TOKEN": TOKEN, "GH_NO_UPDATE_NOTIFIER": "1"}
        else:
            box.env |= {"GITLAB_TOKEN": TOKEN, "GITLAB_HOST": server.at}
            box.env |= {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
        server.may_answer.set()
        try:
            yield server
        finally:
            server.may_answer.set()
