"""A task's whole life with default settings, in a project on whichever drive the boot has."""

import shlex

from tests.support.scenes import STUB

from .claims import check

PROJECT = """git init -qb main; printf 'node_modules\\n.env\\n' >.gitignore
echo 'check = "! grep -q bad app"' >.agent-box.toml; echo old >app; echo old >history
git add -A; git commit -qm First
mkdir node_modules; for n in $(seq 250); do echo $n >node_modules/$n; done
echo API_KEY=sk-0123456789abcdefghijklmn >.env; echo mine >notes"""
USERS_OWN = "cat notes .env node_modules/1; ls node_modules | wc -l"
# The user's server answers on the machine's own localhost, which a worker must not reach.
FETCH = "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", 22)).recv(1)'"


def set_up_an_agent(user):
    user.ask(f"printf %s {shlex.quote(STUB)} >~/.local/bin/claude; chmod +x ~/.local/bin/claude")
    user.ask("git config --global user.name User; git config --global user.email me@example.test")
    user.type("agent-box create work --type cc")


def prompt(command):
    return shlex.quote(f"RUN {command}")


def a_day(user, folder, *, has_overlays):
    print(f"\n== A task from prompt to commit, in {folder}")
    user.ask(f"set -e; mkdir {folder}; cd {folder}; {PROJECT}")
    user = user.inside(folder)
    user.type("stat -fc %T .")
    own = user.ask(USERS_OWN)

    looks = "cat .env node_modules/7 >seen; stat -fc %T node_modules >>seen"
    work = f"{looks}; {FETCH} && echo reached >>seen; rm -r node_modules/1; echo first >app"
    user.type(f"agent-box run {prompt(work)}", code=None)
    first = user.worker("last")["id"]
    check("checked work is applied", user.ask("cat app") == "first")
    seen = user.ask("cat seen", code=None).split()
    check("the copy has ignored files, and no secret", seen[:2] == ["API_KEY=REMOVED", "7"], seen)
    check(
        f"overlays are {'' if has_overlays else 'not '}used", ("overlayfs" in seen) == has_overlays
    )
    user.ask(FETCH)
    check("the user's localhost is closed to the worker", "reached" not in seen, seen)

    user.type(f"agent-box continue {first} {prompt('echo bad >app')}", code=None)
    check("failed work is held", user.worker("last")["held"] and user.ask("cat app") == "first")
    user.type(f"agent-box land {first}", code=None)
    check("failed work does not land", user.ask("git rev-list --count HEAD") == "1")

    user.type(f"agent-box rewind {first} --yes", code=None)
    user.ask("echo more >>history; git commit -qm Mine history")
    user.type(f"agent-box land {first} -m Landed", code=None)
    found = user.ask("git log --format=%s; git show HEAD:app; git status --porcelain").split()
    expected = ["Landed", "Mine", "First", "first", "??", "notes"]
    check("the rewound task lands on the moved branch", found == expected, found)
    check("the user's own files are as they were", user.ask(USERS_OWN) == own)
