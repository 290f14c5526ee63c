"""Two real Codex runs on one profile, whose refresh token can be spent only once.

Codex takes no lock around a refresh, so its proxy holds the second one back. That run then reads
the first one's tokens from its own copy of the login, to which they have been passed on.
"""

import base64
import json
import threading

import pytest

from tests.support.agents import agent_profile, scripted_model
from tests.support.scripted_model import Handler

# The first refresh is held open this long, so that an unguarded second one would overlap it.
OVERLAP_SECONDS = 3


def jwt(**claims):
    parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims, "dummy")]
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def tokens(serial):
    return {
        "id_token": jwt(email="user@example.com"),
        "access_token": jwt(exp=2**32 if serial else 1, serial=serial),
        "refresh_token": f"refresh-{serial}",
    }


class Rotating(Handler):
    def do_POST(self):
        issuer = self.server.issuer
        if self.path != "/oauth/token":
            valid = f"Bearer {tokens(issuer.serial)['access_token']}"
            if issuer.serial and self.headers["Authorization"] == valid:
                super().do_POST()
            else:
                self.close_connection = True
                self.fail(401)
            return
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with issuer.lock:
            fresh = f"refresh-{issuer.serial}" in body
            issuer.serial += fresh
        if fresh:
            issuer.reused.wait(OVERLAP_SECONDS)
            self.reply(200, "application/json", json.dumps(tokens(issuer.serial)))
        else:
            issuer.reused.set()
            self.reply(401, "application/json", '{"error": {"code": "refresh_token_reused"}}')


@pytest.mark.agents
@pytest.mark.fault(22)
def test_a_login_survives_concurrent_refreshes(box):
    with scripted_model(Rotating) as model, scripted_model(Rotating) as issuer:
        model.issuer = issuer.issuer = issuer
        issuer.serial, issuer.lock, issuer.reused = 0, threading.Lock(), threading.Event()
        profile = agent_profile(box, "codex", model)
        state = box.home / "profiles" / profile / "dot-codex"
        config = (state / "config.toml").read_text()
        (state / "config.toml").write_text(
            config.replace('env_key = "MODEL_API_KEY"', "requires_openai_auth = true")
        )
        login = {"tokens": tokens(0) | {"account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"}
        (state / "auth.json").write_text(json.dumps(login))
        env = {"CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{issuer.url}/oauth/token"}
        job = {"profile": profile, "prompt": "hello", "env": env}
        job["allow_hosts"] = [issuer.url.removeprefix("http://")]

        ids = [box.start(**job) for _ in range(2)]
        workers = [box.call("worker.wait", id=worker_id) for worker_id in ids]
        workers.append(box.finish(**job))

    assert [(worker["state"], worker["error"]) for worker in workers] == [("done", None)] * 3
    assert (issuer.serial, issuer.reused.is_set()) == (1, False)
    assert json.loads((state / "auth.json").read_text())["tokens"]["refresh_token"] == "refresh-1"
