"""The secrets in a project's untracked files stay out of a task, unless the user sends them."""

import pytest

from agent_box_supervisor.changes.store import blob_name, open_store
from tests.support.copies import COMMIT, default_only, huge, many, warned

pytestmark = pytest.mark.usefixtures("repo")

# No line of this file holds a whole key, which a scanner of repositories would report.
KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("PRIVATE KEY", "DECOY" + "aB3d" * 15)
SECRETS = {
    ".env": "PORT=3000\nAPI_TOKEN=DECOY0123456789\n",  # The others are not even ignored.
    "sub/prod.env": "PORT=80\r\nPASSWORD='DECOY of two words'\r\n",
    ".npmrc": "fund=false\n//registry.example.test/:_authToken=DECOY0123456789\n",
    "id_rsa": "DECOY\n",
    "certs/server.key": "DECOY 2\n",
    "certs/deploy": KEY,
}
COUNT = "grep -rl --exclude-dir=.git DECO[Y] . | wc -l"


@pytest.fixture
def put(box, sh):
    sh(f"mkdir certs; touch certs/.keep; {COMMIT} certs")

    def write(folder="."):
        for path, text in SECRETS.items():
            (file := box.project / folder / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())

    return write


@pytest.fixture
def recorded(box, sh):
    """The secrets that are in a store, and the records and logs that hold one."""

    def find():
        [path] = box.home.glob("snapshots/*.db")
        with open_store(str(path)) as store:
            contents = {name: text.encode() for name, text in SECRETS.items()}
            found = [name for name, it in contents.items() if store.has(blob_name(len(it), [it]))]
        return found + sh(f"grep -rl --exclude-dir=work DECOY {box.home} || :").split()

    return find


def test_they_stay_out_and_are_never_replaced(box, sh, put, agent, changed, take, recorded):
    put()
    script = f"{COUNT}; grep -h -e PORT -e fund .env .npmrc; ls certs; git add -A; git status -s"
    worker = agent(script)
    assert worker["report"] == "0\nPORT=3000\nfund=false"
    [warning] = worker["warnings"]
    assert all(path in warning for path in SECRETS)
    assert "DECOY" not in box.cli("files", 1, ".env", code=None).stdout

    later = agent("echo MORE=1 >>.env; rm .npmrc; echo own >id_rsa; touch new")
    assert "stay out" not in warned(later)
    assert "never applied" in warned(later)
    assert changed() == {"new"}
    take()
    for path in (".env", "id_rsa", ".npmrc"):
        box.cli("apply", 1, path, code=None)
    assert {path: (box.project / path).read_bytes().decode() for path in SECRETS} == SECRETS
    assert recorded() == []
    assert sh(f"grep -rl DECOY {box.home} || :") == ""


def test_a_failed_check_says_so_again(box, put, start):
    put()
    worker = box.finish("true", check="grep -q DECO[Y] .env", **start)
    assert "The check ran without the secrets in .env" in warned(worker)


def test_the_real_ones_come_when_asked_and_only_to_that_task(box, sh, put, agent, inside, recorded):
    put()
    worker = agent(f"{COUNT}; git add -A; git status -s; mv .npmrc a.log", secrets=True)
    assert worker["report"] == str(len(SECRETS))
    assert "stay out" not in warned(worker)
    assert "Uncommitted" not in warned(worker)
    agent("mv a.log .npmrc; echo more >>certs/deploy; echo more >>certs/deploy")
    agent("sed -i /more/d certs/deploy")
    assert inside(COUNT) == "0\n"
    assert sh(f"grep -rl DECOY {box.home}/copies 2>&- || :") == ""
    assert [it for it in recorded() if "/kept/" not in it] == []


@pytest.mark.parametrize(
    "text", [".env\n*.key\n", ".env\r*.key\r", "\ufeff.env\r\n\r\n*.key\r\n"], ids=repr
)
def test_worktreeinclude_brings_those_that_it_names(box, sh, put, inside, changed, recorded, text):
    sh(many("data.log"))
    put()
    put("data.log")
    (box.project / ".worktreeinclude").write_bytes(text.encode())
    assert inside("grep -rl DECO[Y] . | LC_ALL=C sort").split() == [
        *("./.env", "./certs/server.key", "./data.log/.env", "./data.log/certs/server.key")
    ]
    assert (changed(), recorded()) == (set(), [])


@pytest.mark.usefixtures("either_way")
def test_those_deep_in_a_large_folder_stay_out_also_when_added_later(sh, put, agent):
    sh(huge("data.log/big") + "; " + many("node_modules/package"))
    sh("echo _authToken=DECOY0123456789 >node_modules/.npmrc")
    put("data.log/a/b")
    count = "grep -rl --exclude=big DECO[Y] . | wc -l; grep -h PORT data.log/*/b/.env"
    worker = agent(count)
    assert worker["report"] == "0\nPORT=3000"
    assert "data.log/a/b/certs/deploy" in warned(worker)
    put("data.log/0/b")
    later = agent(count)
    assert later["report"] == "0\nPORT=3000\nPORT=3000"
    assert "data.log/0/b/.env" in warned(later)


@default_only
def test_a_large_folder_that_shrinks_still_keeps_them_out(sh, put, agent):
    sh(many("data.log"))
    put("data.log")
    agent("touch data.log/mine")
    sh("rm data.log/[0-9]*")
    assert agent(f"{COUNT}; ls data.log")["report"] == "0\ncerts\nmine\nsub"


def test_the_usual_ones_stay_out_when_the_user_adds_them_during_a_run(box, sh, start):
    sh(many("data.log") + "; mkdir ../gate; mkfifo ../gate/open")
    gate = box.user_home / "gate"
    worker = box.start(f"echo waiting; cat {gate}/open; {COUNT}", rw=[str(gate)], **start)
    box.await_output(worker, "waiting")
    sh("echo TOKEN=DECOY0123456789 | tee .env .npmrc sub/other.env data.log/.env.local")
    (gate / "open").write_text("")
    assert box.call("worker.wait", id=worker)["files"] == []
    assert box.cli("logs", worker).stdout == "waiting\n0\n"


@default_only
def test_what_the_task_wrote_is_no_secret_from_it_until_the_user_changes_it(sh, agent, changed):
    agent("echo test >test.key; echo TOKEN=abc123def456 >dev.env")
    assert agent("cat test.key dev.env")["report"] == "test\nTOKEN=abc123def456"
    assert changed() == {"test.key", "dev.env"}
    sh("echo TOKEN=DECOY0123456789 >dev.env")
    assert agent(COUNT)["report"] == "0"
    assert sh("cat dev.env") == "TOKEN=DECOY0123456789\n"
