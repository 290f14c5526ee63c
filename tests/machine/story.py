"""What only a whole machine can show: logouts, cgroup v2 limits, other drives and power cuts."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from . import power_cuts
from .claims import check, failures
from .day import a_day, set_up_an_agent
from .qemu import MOUNT_DRIVE, Machine

LOGOUT_SECONDS = 30  # logind keeps a user's services for 10 s after the last logout.
NO_OVERLAYS = "module_blacklist=overlay"


def first_use(user):
    print("\n== First use")
    user.type("id -u; uname -r; stat -fc %T /sys/fs/cgroup; bwrap --version; agent-box --version")
    user.ask("git init -q ~/project")
    printed = user.type("cd ~/project && agent-box run --check 'test -s a' -- cp /etc/passwd a")
    check("a checked task runs", user.worker(1)["check"]["passed"], printed)
    set_up_an_agent(user)
    user.type("agent-box service install")
    user.type("agent-box doctor")


def logouts(machine, root):
    print("\n== A logout without lingering, and one with it")
    for lingers in (False, True):
        with machine.login("user") as user:
            if lingers:
                user.type("loginctl enable-linger")
            number = user.start("--scratch -- sleep 7000")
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
    hog = user.start("--scratch --memory 64M -- python3 -c 'bytearray(b\"x\") * 500_000_000'")
    user.type(f"agent-box wait {hog}", code=None)
    worker = user.worker(hog)
    kept_by = worker["limits"]["memory_by"], worker["limits"]["processes_by"]
    check("cgroups hold both limits", all("cgroup" in by for by in kept_by), worker["limits"])
    named = worker["state"] == "failed" and "memory" in (worker["error"] or "")
    check("it failed for want of memory", named, worker)
    check("the other worker runs on", user.worker(bystander)["state"] == "running")
    now = user.ask("systemctl --user show --value -p MainPID agent-box")
    check("the supervisor was not restarted", now == pid, (pid, now))


def up_to_the_cut(qemu, scene):
    next(scene)
    qemu.kill()
    print("(the power is cut)")
    return scene


def after_the_cut(user, scene):
    with suppress(StopIteration):
        scene.send(user)


def main(folder):
    machine = Machine(folder)
    with machine.powered() as qemu, machine.login("root") as root:
        with machine.login("user") as user:
            first_use(user)
            a_day(user, "~/day", has_overlays=True)
        bystander = logouts(machine, root)
        with machine.login("user") as user:
            limits(user, bystander)
            scene = up_to_the_cut(qemu, power_cuts.in_an_apply(user, "~/applied", bystander))
    with machine.powered(NO_OVERLAYS) as qemu, machine.login("user") as user:
        after_the_cut(user, scene)
        user.type("agent-box doctor | grep -i -A1 copies")
        a_day(user, "~/without-overlays", has_overlays=False)
        scene = up_to_the_cut(qemu, power_cuts.in_an_automatic_apply(user, "~/finished"))
    with machine.powered() as qemu, machine.login("root") as root, machine.login("user") as user:
        after_the_cut(user, scene)
        root.type(MOUNT_DRIVE)
        a_day(user, "/mnt/c/day", has_overlays=True)
        scene = up_to_the_cut(qemu, power_cuts.in_a_landing(user, "~/landed"))
    with machine.powered() as qemu, machine.login("user") as user:
        after_the_cut(user, scene)
        scene = up_to_the_cut(qemu, power_cuts.in_a_rewind(user, "~/rewound"))
    with machine.powered(), machine.login("user") as user:
        after_the_cut(user, scene)
    print(f"\n{len(failures)} checks failed." if failures else "\nEvery check passed.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
