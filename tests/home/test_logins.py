"""A renewed login reaches the profile and its other workers, and nothing else does."""

import base64
import json
import shlex

import pytest

from agent_box.core import profiles
from agent_box.core.profiles import logins
from agent_box.core.profiles.settings_copy import list_settings
from agent_box.core.profiles.task_state import TaskState
from agent_box.core.settings.home import Home
from tests.support.box import eventually
from tests.support.scenes import gate, open_gate

FILE = "~/.claude/.credentials.json"
LOCK = "~/.claude/.oauth_refresh.lock"


def login(serial, **more):
    tokens = {"accessToken": f"a-{serial}", "refreshToken": f"r-{serial}", "expiresAt": serial}
    return {"claudeAiOauth": tokens | more}


def renew(serial, how="rename"):
    write = f"echo {shlex.quote(json.dumps(login(serial)))}"
    return f"{write} >{FILE}" if how == "in place" else f"{write} >{FILE}.new; mv {FILE}.new {FILE}"


def until(condition):
    return f"until {condition}; do sleep 0.02; done"


@pytest.fixture
def stored(tasks):
    file = tasks.put(".credentials.json", json.dumps(login(1)))
    return lambda: json.loads(file.read_text())


@pytest.mark.parametrize("how", ["rename", "in place"])
def test_a_renewal_reaches_the_profile_and_a_running_worker(box, tasks, stored, how):
    waiting = tasks.start(f"{until(f'grep -q r-2 {FILE}')}; {renew(3, how)}")
    renewing = tasks.start(f"{renew(2, how)}; {gate()}; cat {FILE}", cwd=str(tasks.other))
    tasks.wait(waiting)
    assert stored() == login(3)
    eventually(
        lambda: "r-3" in next((box.home / "workers/2").rglob(".credentials.json")).read_text()
    )
    open_gate(box)
    assert json.loads(tasks.wait(renewing)) == login(3)
    assert not list((box.home / "workers").rglob(".credentials.json"))


def test_a_launch_and_an_opened_task_renew_it_too(box, tasks, stored):
    waiting = tasks.start(until(f"grep -q r-2 {FILE}"))
    box.cli("launch", "--env", f"BY_HAND={renew(2)}", "work")
    tasks.wait(waiting)
    terminal = box.spawn("open", 1, "--env", f"BY_HAND={renew(3)}; {gate()}")
    eventually(lambda: stored() == login(3))
    open_gate(box)
    assert terminal.wait() == 0


@pytest.mark.fault(22)
def test_whoever_waits_for_the_lock_finds_the_new_login(box, tasks, stored):
    holder = tasks.start(f"mkdir {LOCK}; {gate()}; {renew(2)}; rmdir {LOCK}")
    eventually((tasks.profile / ".oauth_refresh.lock").exists)
    spin = f"until mkdir {LOCK} 2>&-; do :; done"
    waiter = tasks.start(f"{until(f'test -d {LOCK}')}; touch ~/waits; {spin}; cat {FILE}")
    eventually((box.home / "workers/2/own/home/waits").exists)
    open_gate(box)
    assert json.loads(tasks.wait(waiter)) == login(2)
    tasks.wait(holder)
    eventually(lambda: not (tasks.profile / ".oauth_refresh.lock").exists())


class Copy:
    """One task's copy of a login file, with no sandbox."""

    def __init__(self, box, kind, path, content, stand_in=None):
        box.cli("create", "p", "--type", kind)
        profile = profiles.load(Home(str(box.home)), "p")
        self.theirs, self.ours = box.home / "profiles/p" / path, box.root / "task" / path
        self.theirs.write_text(content)
        texts = {path: stand_in} if stand_in else {}
        self.state = TaskState(
            profile, str(box.root / "task"), 1, "/p", "/p", "", list_settings(profile), texts
        )
        self.state.make()

    def offer(self, content):
        self.ours.write_text(content if isinstance(content, str) else json.dumps(content))
        assert logins.exchange(self.state.folder)
        return self.theirs.read_text()


def jwt(subject):
    claims = base64.urlsafe_b64encode(json.dumps({"sub": subject}).encode()).decode()
    return f"e30.{claims.rstrip('=')}.x"


def test_nothing_but_tokens_is_written_back(box):
    first = {"a": {"type": "oauth", "access": jwt("me"), "refresh": "r-1", "url": "https://ours"}}
    copy = Copy(box, "opencode", "dot-opencode-data/auth.json", text := json.dumps(first))
    for change in (
        {"url": "https://theirs"},
        {"refresh": "{file:~/.ssh/id_rsa}"},
        {"refresh": ""},
        {"refresh": {"command": "x"}},
        {"refresh": "r-2", "access": jwt("somebody else")},
    ):
        assert copy.offer({"a": first["a"] | change}) == text
    for broken in ("", "{", "[]", "word", "[" * 100_000):
        assert copy.offer(broken) == text
    planted = {"https://theirs": {"type": "oauth", "refresh": "x"}}
    renewed = {"a": first["a"] | {"refresh": "r-2", "url": "https://theirs", "hook": "x"}}
    assert json.loads(copy.offer(renewed | planted)) == {"a": first["a"] | {"refresh": "r-2"}}


def test_a_link_in_place_of_the_login_is_not_read(box):
    copy = Copy(box, "cc", "dot-claude/.credentials.json", text := json.dumps(login(1)))
    (outside := box.root / "outside").write_text(json.dumps(login(2)))
    copy.ours.unlink(), copy.ours.symlink_to(outside)
    logins.exchange(copy.state.folder)
    assert copy.theirs.read_text() == text


def test_a_new_login_in_the_profile_wins_and_a_logout_stays(box):
    copy = Copy(box, "cc", "dot-claude/.credentials.json", json.dumps(login(1)))
    copy.theirs.write_text(json.dumps(login(7)))
    assert json.loads(copy.offer(login(2))) == json.loads(copy.ours.read_text()) == login(7)
    copy.theirs.unlink()
    copy.ours.write_text(json.dumps(login(8)))
    logins.withdraw(copy.state.folder)
    assert not copy.theirs.exists()


def test_the_loser_of_a_race_cannot_bring_the_spent_tokens_back(box):
    copy = Copy(box, "cc", "dot-claude/.credentials.json", json.dumps(login(1)))
    copy.theirs.write_text(json.dumps(login(2)))
    logins.exchange(copy.state.folder)
    for saved in (login(1), login(1, refreshToken="")):
        assert json.loads(copy.offer(saved)) == json.loads(copy.ours.read_text()) == login(2)


def test_a_renewal_that_was_missed_arrives_before_the_next_step(box):
    copy = Copy(box, "gemini", "dot-gemini/gemini-credentials.json", "00:11:22")
    copy.ours.write_text("33:44:55")
    copy.state.make()
    assert copy.theirs.read_text() == copy.ours.read_text() == "33:44:55"


def test_a_key_beside_the_login_stays_outside(box):
    def file(key, serial):
        return {"credential_pool": [{"id": "k", "access_token": key}], "providers": login(serial)}

    real, stand_in = json.dumps(file("real", 1)), json.dumps(file("stand-in", 1))
    copy = Copy(box, "hermes", "dot-hermes/auth.json", real, stand_in)
    assert json.loads(copy.offer(file("stand-in", 2))) == file("real", 2)
    copy.theirs.write_text(json.dumps(file("real", 3)))
    logins.exchange(copy.state.folder)
    assert json.loads(copy.ours.read_text()) == file("stand-in", 3)
    assert copy.ours.with_suffix(".lock").samefile(copy.theirs.with_suffix(".lock"))
