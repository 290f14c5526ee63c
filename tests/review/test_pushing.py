"""`land --push` and `land --pr`, with a bare repository, and the real `gh` and `glab`."""

import pytest

from tests.support.forge import TOKEN, serving_forge
from tests.support.scenes import stub_profile

pytestmark = pytest.mark.usefixtures("remote")
TITLE = '--draft `touch ~/ran` $(touch ~/ran); *not* "it\'s" <b>'
REPORT = "``` @all Closes #1 ![x](http://a.test/x) $(touch ~/ran) ````"


@pytest.fixture
def remote(repo, sh):
    sh("git clone -q --bare . ~/remote.git; git remote add origin ../remote.git; git fetch -q")


@pytest.fixture(params=["gh", "glab"])
def forge(request, box, sh):
    with serving_forge(box, request.param) as server:
        url = f"https://{server.at}/me/project.git"
        sh(f"git remote set-url origin {url}; git config url.$HOME/remote.git.insteadOf {url}")
        server.program = request.param
        yield server


def test_a_push_passes_its_hook_in_the_sandbox_and_then_undo_leaves_the_commit(box, sh, work):
    sh(r"""printf '#!/bin/sh\ntouch ~/ran; echo "$1" $(cat); grep good new' >.git/hooks/pre-push
        chmod +x .git/hooks/pre-push""")
    first = sh("git rev-parse HEAD")[:-1]
    work("echo bad >new")
    told = box.cli("land", 1, "--push", code=1).stderr
    tip = sh("git rev-parse HEAD")[:-1]
    assert f"{tip[:12]} is on your branch main, but it was not pushed. Your pre-push" in told
    assert f"origin refs/heads/main {tip} refs/heads/main {first}" in told
    number = work("echo good >new")["id"]
    landing = box.json("land", number, "--push")["landing"]
    assert landing == {"branch": "main", "commit": landing["commit"], "pushed": True, "url": None}
    assert "stays on main" in box.cli("undo", number, "--yes").stderr
    tips = sh("git rev-parse main origin/main; git -C ~/remote.git rev-parse main; ls ~").split()
    assert tips == [*[landing["commit"]] * 3, "project", "remote.git"]


def test_a_rejected_push_is_never_forced_and_can_be_made_again(box, sh, work):
    sh("""git clone -q ~/remote.git ~/other; git -C ~/other commit -q --allow-empty -m theirs
        git -C ~/other push -q; git config remote.origin.mirror true
        git config remote.origin.push '+refs/heads/*:refs/heads/*'""")
    work("echo new >new", check="test -e new")
    worker = box.json("land", 1, "--push", "-m", "Mine", code=1)
    assert "was not pushed. origin rejected the push" in worker["error"]
    assert (bool(worker["landing"]["commit"]), worker["landing"]["pushed"]) == (True, False)
    assert sh("git -C ~/remote.git log -1 --format=%s") == "theirs\n"
    sh("git pull -q --rebase origin main")
    box.cli("land", 1, "--push")
    assert sh("git -C ~/remote.git log --format=%s") == "Mine\ntheirs\nfirst\n"


def test_the_users_own_ssh_command_pushes_and_large_files_go_along(box, sh, work):
    box.script("my-ssh", 'test "$MY_LOGIN" = yes || exit 255; shift; exec sh -c "$*"')
    sh("git lfs install; git lfs track '*.bin'; git add .; git commit -qm lfs")
    work("echo large >a.bin")
    box.cli("land", 1, "--push")
    assert sh("git clone -q ~/remote.git ~/other; cat ~/other/a.bin") == "large\n"
    sh("""git remote set-url origin server.test:$HOME/remote.git
        git config core.sshCommand my-ssh; git config ssh.variant simple""")
    number = work("echo new >new")["id"]
    assert "The push to origin failed" in box.cli("land", number, "--push", code=1).stderr
    box.cli("land", number, "--push", env={"MY_LOGIN": "yes"})
    assert sh("git -C ~/remote.git show main:new") == "new\n"


@pytest.mark.parametrize(
    ("url", "flag", "told"),
    [
        ("inner.git", "--push", "lies where a worker can change it"),
        ("../remote.git", "--pr", "not on GitHub or GitLab"),
    ],
)
def test_a_remote_that_cannot_serve_is_refused_first(box, sh, work, url, flag, told):
    sh(f"git remote set-url origin {url}")
    work("echo new >new")
    assert told in box.cli("land", 1, flag, code=2).stderr
    assert sh("git rev-list --count --all") == "1\n"


@pytest.mark.toolchains
def test_a_pull_request_has_the_report_and_the_verdict_as_text(box, sh, forge):
    stub_profile(box)
    prompt = f"RUN echo new >new\nREPORT {REPORT}"
    box.finish(profile="work", prompt=prompt, worktree=True, check="test -e new")
    plan = box.call("task.landing_plan", id=1, client_env=box.env)
    assert (plan["remote"], plan["forge"]) == (
        "origin",
        {"gh": "github", "glab": "gitlab"}[forge.program],
    )

    no_login = {"GH_ENTERPRISE_TOKEN": "", "GITLAB_TOKEN": ""}
    told = box.cli("land", 1, "--pr", f"--message={TITLE}", code=1, env=no_login).stderr
    assert f"but no pull request was opened. {forge.program} is not logged in" in told
    assert box.call("task.status", id=1)["state"] == "open"

    told = box.cli("land", 1, "--pr", f"--message={TITLE}").stdout
    (opened,), task = forge.opened, box.call("task.status", id=1)
    assert (opened["title"], opened["base"]) == (TITLE, "main")
    assert f"`````text\n{REPORT}\n`````" in opened["text"]
    assert "**passed**" in opened["text"]
    assert opened["url"] in told
    commit = sh(f"git -C ~/remote.git rev-parse {opened['head']}")[:-1]
    assert task["landed"] == {"branch": opened["head"], "commit": commit, "url": opened["url"]}
    assert (task["state"], task["applied"]) == ("done", "none")
    assert sh("git rev-list --count main; git status -s; ls ~") == "1\nproject\nremote.git\n"
    assert sh(f"grep -rlF {TOKEN} {box.home} || :") == ""

    box.call("task.reopen", id=1)
    box.cli("continue", 1, "RUN echo more >>new")
    assert opened["url"] in box.cli("land", 1, "--pr").stdout
    assert (len(forge.opened), sh(f"git -C ~/remote.git show {opened['head']}:new")) == (
        1,
        "new\nmore\n",
    )
    sh(f"git merge -q {opened['head']}")
    task = box.call("task.status", id=1)
    assert (task["applied"], task["landed"]["branch"]) == ("all", "main")
