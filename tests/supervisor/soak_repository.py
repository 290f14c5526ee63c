"""The soak's work in a repository: a task, its follow-up, a rewind and a landing, each cut short.

The user edits, stages and commits meanwhile. Each check tells a site what it has passed, through
the default network, so the branch is compared with a record that agent-box does not keep.
"""

import hashlib
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.support.box import eventually
from tests.support.copies import many
from tests.support.rpc import Refused
from tests.support.scenes import stub_profile
from tests.support.web import Site, serving

PARTS = [f"part{number}" for number in range(8)]
JUDGED = [*PARTS, "shared", "history"]
# `work WORD [commit]` also changes the last line of `shared`, whose first line is the user's.
WORK = f"""set -e
curl -so /dev/null "$ADMITTED/working"
curl -so /dev/null "$UNADMITTED/working" || true
for part in {" ".join(PARTS)}; do echo "$1" >$part; done
sed -i "\\$s/.*/$1/" shared
echo "$1" >node_modules/1
[ -z "$2" ] || git commit -qm "$1" {" ".join(PARTS)}"""
JUDGE = f"""set -e
if grep -q bad part0; then exit 1; fi
curl -so /dev/null "$ADMITTED/passed/$(cat {" ".join(JUDGED)} | sha1sum | cut -c-40)" """
REPOSITORY = f"""git config --global user.name Me; git config --global user.email me@example.test
git init -qb main; echo node_modules >.gitignore; (seq 20; echo old) >shared
{many("node_modules")}
for name in {" ".join(PARTS)} history staged; do echo old >$name; done
git add -A; git commit -qm first"""


class Witness(Site):
    def do_GET(self):
        self.server.heard.add(self.path)
        self.send_error(404)


class Day:
    def __init__(self, box, heard):
        self.box, self.heard, self.chance = box, heard, random.Random(3)
        self.folder = box.user_home / "repository"
        self.folder.mkdir()
        self.sh(REPOSITORY)
        self.other_commits = {self.tip()}  # the user's, and those that came with applied work
        self.agent_commits = False
        self.seconds = {}  # how long each method took when it last came to its end
        self.states, self.seen, self.edits = {}, Counter(), 0
        self.edit()

    def sh(self, script):
        command = ["sh", "-ec", script]
        return subprocess.check_output(command, cwd=self.folder, env=self.box.env, text=True)

    def tip(self):
        return self.sh("git rev-parse main").strip()

    def edit(self):
        """The user's uncommitted, staged and untracked work, each in a new version."""
        self.edits += 1
        self.sh(f"""sed -i '1s/.*/mine {self.edits}/' shared; echo {self.edits} | tee notes >staged
            git add staged""")

    def word(self):
        """Whose work is in the user's folder. All of its files must agree."""
        words = {(self.folder / name).read_text().splitlines()[-1] for name in [*PARTS, "shared"]}
        assert len(words) == 1, f"a write was left half done: {words}"
        return words.pop()

    def inspect(self):
        """What must hold whenever nothing runs."""
        found = self.sh("head -1 shared; cat notes staged; git show :staged; cat node_modules/1")
        assert found.split() == ["mine", *[str(self.edits)] * 4, "1"], "the user's work was lost"
        status = set(self.sh("git --no-optional-locks status --porcelain").splitlines())
        own = {" M shared", "M  staged", "?? notes"}
        assert own <= status <= own | {f" M {part}" for part in PARTS}, status
        if self.agent_commits:
            assert status == own, "the branch and the files disagree"
        assert self.sh("find .git -name '*.lock' -o -name 'index.*'") == ""
        assert str(self.box.root) not in Path("/proc/self/mountinfo").read_text()
        assert self.box.sandboxed() == []

    def wait_for_a_moment(self, method, writes):
        """Any moment of the method's work, or as often one in its short write into the folder."""
        seconds, journals = self.seconds[method], self.box.home / "journals"
        if not writes or self.chance.random() < 0.5:
            time.sleep(self.chance.uniform(0, seconds))
            return
        deadline = time.monotonic() + seconds * 1.2
        while time.monotonic() < deadline and not any(journals.glob("*")):
            time.sleep(0.002)
        time.sleep(self.chance.uniform(0, 0.1) * self.chance.random())

    def run(self, method, *, may_stop, writes, meanwhile, **params):
        """Start a worker, perhaps stop it, and return it once it has ended."""
        box, pid = self.box, self.box.call("hello")["pid"]
        number = box.call(method, client_env=box.env, **params)["id"]
        meanwhile()
        allowed = {"done", "failed"}
        if may_stop and method in self.seconds:
            self.wait_for_a_moment(method, writes)
            if self.chance.random() < 0.5:
                box.crash(pid)
                allowed.add("interrupted")
            elif box.call("worker.cancel", id=number)["cancelled"]:
                allowed = {"cancelled"}
        worker = box.call("worker.wait", id=number)
        if worker["state"] == "done":
            self.seconds[method] = worker["elapsed_ms"] / 1000
        assert worker["state"] in allowed, worker
        self.states[number] = worker["state"]
        self.seen[f"{method} {worker['state']}"] += 1
        return worker

    def work(self, word, method, *, waits, may_stop=True, **params):
        """Have an agent write `word`. Its task's record must agree with the user's folder."""
        before, tip, pid = self.word(), self.tip(), self.box.call("hello")["pid"]
        prompt = f"RUN work {word}{' commit' * self.agent_commits}"
        params["prompt" if method == "worker.run" else "text"] = prompt
        writes = not waits and "bad" not in word
        worker = self.run(method, may_stop=may_stop, writes=writes, meanwhile=self.edit, **params)
        self.box.call("task.diff", id=worker["task"])  # This waits for what a crash left to do.
        task = self.box.call("task.status", id=worker["task"])
        if self.word() != before:
            assert (self.word(), writes) == (word, True), task
            assert (task["applied"], task["held"]) == ("all", None), task
            assert task["verdict"] in ("passed", "stale"), task
        elif not waits and (task["unapplied"] or worker["state"] == "done"):
            assert task["held"], task
            # Only a kill in its apply, or a cancel just before it, holds a worker that is done.
            was_killed = self.box.call("hello")["pid"] != pid
            was_stopped = task["held_message"]["code"] == "holds.stopped_before_applying"
            assert worker["state"] != "done" or was_killed or (may_stop and was_stopped), task
            self.seen["held"] += 1
        assert worker["state"] != ("done" if "bad" in word else "failed"), worker
        assert (self.tip() != tip) == (self.agent_commits and self.word() != before), task
        if self.tip() != tip:
            self.other_commits.add(self.tip())
        self.inspect()
        return worker

    def rewind(self, worker, word):
        box, before, began = self.box, self.word(), time.monotonic()
        if "task.rewind" in self.seconds:
            with box.connect() as rpc:
                pid = rpc.call("hello")["pid"]
                rpc.send("task.rewind", id=worker["id"])
                self.wait_for_a_moment("task.rewind", writes=before != word)
                box.crash(pid)
            is_done = box.call("task.status", id=worker["task"])["rewound_to"] == worker["id"]
            assert self.word() == (word if is_done else before), "a rewind's record is false"
            self.seen[f"task.rewind {'whole' if is_done else 'not done'}"] += 1
            self.inspect()
        box.call("task.rewind", id=worker["id"])
        self.seconds.setdefault("task.rewind", time.monotonic() - began)
        assert self.word() == word
        self.inspect()

    def commit(self):
        self.sh("echo more >>history; git commit -qm Mine history")
        self.other_commits.add(self.tip())

    def land(self, number, word, *, may_stop):
        """Returns whether the task is on the branch."""
        before, how = self.word(), {"writes": "bad" not in word, "meanwhile": self.commit}
        worker = self.run("task.land", may_stop=may_stop, id=number, message=word, **how)
        task = self.box.call("task.status", id=number)
        has_landed = self.tip() not in self.other_commits
        assert (task["landed"] or {}).get("commit") == (self.tip() if has_landed else None), task
        assert self.word() == (word if has_landed else before), worker
        assert worker["state"] != ("failed" if has_landed or "bad" not in word else "done"), worker
        assert has_landed or worker["state"] != "done", worker
        if has_landed:
            assert self.sh("git diff --name-only HEAD").split() == ["shared", "staged"]
        self.inspect()
        return has_landed

    def one_task(self, turn):
        waits, first, old = turn % 3 == 2, f"first{turn}", self.word()
        self.agent_commits = turn % 3 == 1
        start = {"profile": "day", "cwd": str(self.folder), "check": "judge", "worktree": waits}
        worker = self.work(first, "worker.run", waits=waits, **start)
        if worker["state"] != "done" or worker["held"]:
            again = {"waits": waits, "may_stop": False}
            try:
                worker = self.work(first, "task.continue", id=worker["task"], **again)
            except Refused as refusal:
                if "before the agent began" not in refusal.message:
                    raise
                worker = self.work(first, "worker.run", **again, **start)
        number = worker["task"]
        second = f"{'bad' if turn % 2 else 'second'}{turn}"
        later = self.work(second, "task.continue", waits=waits, id=number)
        if later["state"] == "failed" and not self.agent_commits:  # A rewind needs the tip.
            assert not self.land(number, second, may_stop=True)
        self.rewind(worker, old if waits else first)
        if not self.land(number, first, may_stop=True):
            assert self.land(number, first, may_stop=False)

    def inspect_the_branch(self):
        """Every commit that a landing ever put on it has files that a check passed."""
        for commit in set(self.sh("git log -g --format=%H main").split()) - self.other_commits:
            files = self.sh(f"git show {' '.join(f'{commit}:{name}' for name in JUDGED)}")
            assert f"/passed/{hashlib.sha1(files.encode()).hexdigest()}" in self.heard, commit
            assert "mine" not in files, "the user's uncommitted work was committed"
        assert self.sh("git fsck --no-dangling; git branch") == "* main\n"

    def litter(self):
        return [*self.box.home.glob("trash/*"), *self.box.home.glob("journals/*")]

    def inspect_the_home(self):
        """Only the warm copies stay, and those of the tasks that wait in a folder of their own."""
        home = self.box.home
        with suppress(AssertionError):  # The next line names what is left.
            eventually(lambda: not self.litter(), seconds=20)
        assert not self.litter(), self.litter()
        warm = [it for it in home.glob("copies/*/top") if it.read_text() == str(self.folder)]
        assert len(warm) <= 2, warm
        for copy in home.glob("workers/*/work/shared"):
            assert self.box.call("task.status", id=int(copy.parts[-3]))["workspace"] == "clone"


def days_in_a_repository(box, count):
    """Returns the state of each worker."""
    heard, intruders = set(), set()
    with serving(Witness, heard=heard) as site, serving(Witness, heard=intruders) as other:
        urls = f"ADMITTED=http://{site.at} UNADMITTED=http://{other.at}\n"
        box.script("work", urls + WORK)
        box.script("judge", urls + JUDGE)
        stub_profile(box, "day")
        day = Day(box, heard)
        box.cli("allow", site.at, cwd=day.folder)
        # The first task is left alone, and says over how long a time to spread the stops.
        for turn in range(count + 1):
            day.one_task(turn)
            day.inspect_the_home()
        day.inspect_the_branch()
    assert not intruders, "a worker reached a port that was not admitted"
    print(f"{count} tasks in a repository: {dict(sorted(day.seen.items()))}.")
    print("The branch was only at checked commits. No edit was lost, and no copy is left.")
    return day.states
