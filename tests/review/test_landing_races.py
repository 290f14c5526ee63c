"""Whatever happens during a landing, the branch only ever points at a checked commit."""

import pytest

from tests.support.box import eventually
from tests.support.forge import serving_forge
from tests.support.scenes import gate, open_gate

pytestmark = pytest.mark.usefixtures("repo")
SIGNATURE = r"-----BEGIN PGP SIGNATURE-----\n\nx\n-----END PGP SIGNATURE-----\n"


def land(box, number, **params):
    return box.call("task.land", id=number, client_env=box.env, **params)["id"]


@pytest.mark.parametrize("fit_together", [True, False])
def test_of_two_landings_at_once_the_later_is_checked_again(box, sh, work, fit_together):
    check = f"echo checking; {gate()}; {'true' if fit_together else '! ls a b'}"
    work("echo a >a")
    work("echo b >b")
    landings = [land(box, number, check=check, message=str(number)) for number in (1, 2)]
    for number in landings:
        eventually(
            lambda n=number: box.call("worker.status", id=n)["progress"]["text"] == "checking"
        )
    open_gate(box)
    ended = [box.call("worker.wait", id=number) for number in landings]
    first, later = sorted(ended, key=lambda worker: len(worker["warnings"]))
    assert (first["state"], first["warnings"]) == ("done", [])
    assert "main has moved meanwhile" in later["warnings"][0]
    assert later["verdict"] == ("passed" if fit_together else "failed")
    landed = [later, first] if fit_together else [first]
    assert sh("git log --format=%s; git status -s").split() == [
        *(str(worker["task"]) for worker in landed),
        "first",
    ]


def test_a_commit_of_the_users_during_the_check_is_checked_too(box, sh, work):
    work("echo new >new")
    number = land(box, 1, check=f"echo checking; {gate()}; test -e tool")
    eventually(lambda: box.call("worker.status", id=number)["progress"]["text"] == "checking")
    sh("git rm -q tool; git commit -qm 'No tool'")
    open_gate(box)
    assert "check fails" in box.call("worker.wait", id=number)["error"]
    assert sh("git log -1 --format=%s; git status -s") == "No tool\n"


STEPS = ["check", "commit hook", "signing", "index", "push hook", "push", "pull request"]


@pytest.mark.toolchains
@pytest.mark.parametrize("how", ["crash", "cancel"])
def test_it_is_stopped_at_each_step_and_then_goes_on(box, sh, work, how):
    """Each step waits at a gate of its own. The landing is stopped there, and begun again."""

    def pause(step):
        name = step.replace(" ", "-")
        return f"sh -c '{gate(name)}' paused-at-{name}"

    def is_paused(step):
        mark = f"paused-at-{step.replace(' ', '-')}"
        return any(argv[-1:] == [mark] for argv in box.commands().values())

    work_id = work("echo task >>lines; echo new >new")["id"]
    sh("git clone -q --bare . ~/remote.git; sed -i s/^1$/mine/ lines")
    for file, step in (
        (box.project / ".git/hooks/pre-commit", "commit hook"),
        (box.project / ".git/hooks/pre-push", "push hook"),
        (box.user_home / "remote.git/hooks/pre-receive", "push"),
    ):
        file.write_text(f"#!/bin/sh\n{pause(step)}\n")
        file.chmod(0o755)
    said = r"printf '\n[GNUPG:] SIG_CREATED \n' >&2"
    box.script("gpg", f"cat >/dev/null; {pause('signing')}; {said}; printf -- '{SIGNATURE}'")
    # Git reads the new file through this when the files are written and the index is next.
    box.script("slow", f"case $GIT_INDEX_FILE in *.agent-box) {pause('index')} ;; esac; cat")
    sh("""git config commit.gpgsign true; git config filter.slow.clean slow
        echo 'new filter=slow' >.git/info/attributes""")

    with serving_forge(box, "gh") as forge:
        url = f"https://{forge.at}/me/project.git"
        sh(f"git remote add origin {url}; git config url.$HOME/remote.git.insteadOf {url}")
        forge.may_answer.clear()
        for at, step in enumerate(STEPS):
            if step == "index" and how == "cancel":
                open_gate(box, step)  # No stop comes between the branch and the index.
                continue
            asked = {"pr" if step == "pull request" else "push": True}
            number = land(box, work_id, check=pause("check"), message="Task", **asked)
            eventually(forge.was_asked.is_set if "pr" in asked else lambda s=step: is_paused(s))
            if how == "crash":
                box.kill_supervisor()
            else:
                assert box.call("worker.cancel", id=number)["cancelled"]
            eventually(lambda s=step: not is_paused(s))
            open_gate(box, step.replace(" ", "-"))

            task, has_landed = box.call("task.status", id=work_id), at >= STEPS.index("index")
            assert bool(task["landed"]) == has_landed, step
            assert sh("git log --format=%s main") == "Task\n" * has_landed + "first\n", step
            assert sh("git status -s; git diff --shortstat").split()[:6] == [
                *("M", "lines", "1", "file", "changed,", "1")
            ], step
            if at > STEPS.index("index"):
                assert box.call("worker.status", id=number)["landing"]["commit"], step

        forge.may_answer.set()
        worker = box.call("worker.wait", id=land(box, work_id, pr=True))
        assert [worker["landing"]["url"]] == [it["url"] for it in forge.opened]
    assert sh("git fsck --no-dangling; git rev-list --count --all") == "2\n"
    assert sh("find .git -name '*.lock' -o -name 'index.*'") == ""
