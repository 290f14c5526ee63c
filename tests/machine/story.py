"""What only a whole machine can show: logouts, cgroup v2 limits and a power cut."""

import json
import sys
import time
from pathlib import Path

from .qemu import Machine

FILES = "python3 ~/agent-box/tests/machine/many_files.py"
LOGOUT_SECONDS = 30  # logind keeps a user's services for 10 s after the last logout.

failures = []


def check(claim, holds, seen=""):
    """A failure does not end the run, because another boot is costly."""
    print(f"{'ok' if holds else 'FAILED'}: {claim}" + ("" if holds else f"\n{seen}"))
    if not holds:
        failures.append(claim)


def start(user, command):
    return int(user.type(f"cd ~/project && agent-box run -d {command}").split()[-1])


def first_use(user):
    print("\n== First use")
    user.type("id -u; uname -r; stat -fc %T /sys/fs/cgroup; bwrap --version; agent-box --version")
    user.ask("git init -q ~/project")
    printed = user.type("cd ~/project && agent-box run --check 'test -s a' -- cp /etc/passwd a")
    check("a checked task runs", user.worker(1)["check"]["passed"], printed)
    user.ask("rm ~/project/a")
    user.type("agent-box service install")
    user.type("agent-box doctor")


def logouts(machine, root):
    print("\n== A logout without lingering, and one with it")
    for lingers in (False, True):
        with machine.login("user") as user:
            if lingers:
                user.type("loginctl enable-linger")
            number = start(user, "-- sleep 7000")
        print(f"(logged out for {LOGOUT_SECONDS} s)")
        time.sleep(LOGOUT_SECONDS)
        login_state = root.type("loginctl show-user user --value -p State", code=None)
        sleepers = root.type("pgrep -c -u user -x sleep", code=None)
        with machine.login("user") as user:
            seen = login_state == "lingering", sleepers, user.worker(number)["state"]
            if lingers:
                check("the worker outlives the logout", seen == (True, "1", "running"), seen)
            else:
                check("the worker is gone, and says so", seen == (False, "0", "interrupted"), seen)
    return number


def limits(user, bystander):
    print("\n== Limits")
    pid = user.ask("systemctl --user show --value -p MainPID agent-box")
    hog = start(user, "--memory 64M -- python3 -c 'bytearray(b\"x\") * 500_000_000'")
    user.type(f"agent-box wait {hog}", code=None)
    worker = user.worker(hog)
    kept_by = worker["limits"]["memory_by"], worker["limits"]["processes_by"]
    check("cgroups hold both limits", all("cgroup" in by for by in kept_by), worker["limits"])
    named = worker["state"] == "failed" and "memory" in (worker["error"] or "")
    check("it failed for want of memory", named, worker)
    check("the other worker runs on", user.worker(bystander)["state"] == "running")
    now = user.ask("systemctl --user show --value -p MainPID agent-box")
    check("the supervisor was not restarted", now == pid, (pid, now))


def before_the_cut(user):
    print("\n== A power cut during two runs and an apply")
    identity = "-c user.name=User -c user.email=user@example.invalid"
    user.ask(f"cd ~/project && {FILES} write old && git add . && git {identity} commit -qm First")
    task = start(user, f"--worktree --ro ~/agent-box -- {FILES} write new")
    user.ask(f"agent-box wait {task}")
    user.ask("sync")  # Up to here, everything happened long enough ago to be on the disk.
    newest = start(user, "--scratch -- sleep 7000")
    midway = json.loads(user.type(f"cd ~/project && {FILES} freeze-midway {task}"))
    check("apply is halfway", "old" in midway and "new" in midway, midway)
    return task, newest


def after_the_cut(user, task, running):
    def files():
        return json.loads(user.type(f"cd ~/project && {FILES} count"))

    found = files()
    check("no file is torn", "torn" not in found, found)
    listing = user.type("agent-box status", code=None)
    check("the history opens", f"#{task} " in listing and "damaged" not in listing, listing)
    states = {w["id"]: w["state"] for w in json.loads(user.ask("agent-box status --json"))}
    for number in running:
        check(f"#{number} is interrupted", states.get(number) == "interrupted", states)
    found = files()
    check("the apply is whole or not at all", list(found) in (["old"], ["new"]), found)
    user.type(f"agent-box apply {task} | tail -n 3", code=None)
    found = files()
    check("a second apply leaves every file new", list(found) == ["new"], found)


def main(folder):
    machine = Machine(folder)
    with machine.powered() as qemu, machine.login("root") as root:
        with machine.login("user") as user:
            first_use(user)
        bystander = logouts(machine, root)
        with machine.login("user") as user:
            limits(user, bystander)
            task, newest = before_the_cut(user)
            qemu.kill()
    print("(the power is cut)")
    with machine.powered(), machine.login("user") as user:
        after_the_cut(user, task, [bystander, newest])
    print(f"\n{len(failures)} checks failed." if failures else "\nEvery check passed.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
