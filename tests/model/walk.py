"""A random history of one project, in which every step of agent-box's is checked by a model.

The model knows only sets of tokens (see `editor`): what each task wrote, what it removed on
purpose, and what its applies took out of the user's folder.
"""

import base64
import json
import os
import random
import re
import subprocess
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from tests.model import editor
from tests.support.rpc import Refused

VERBS = ["change"] * 6 + ["add", "add", "remove", "rename", "recase"]


@dataclass
class Task:
    id: int
    is_clone: bool
    written: set = field(default_factory=set)
    removed: set = field(default_factory=set)
    carried: set = field(default_factory=set)  # others' versions in the files that it brings
    arrived: set = field(default_factory=set)  # what its applies brought
    waiting: set = field(default_factory=set)  # what it wrote since it was last applied
    displaced: set = field(default_factory=set)  # what its applies removed since its last undo
    ends: dict = field(default_factory=dict)  # each worker's: the diff, and the task's own tokens
    own: set = field(default_factory=set)  # what its workers wrote, but for those rewound
    is_synced: bool = False
    is_held: bool = False
    switches: int = 0  # how often the user had switched branch when it began


class Walk:
    def __init__(self, box, top, seed):
        self.box, self.top, self.rng = box, top, random.Random(seed)
        self.numbers, self.tasks, self.story = count(), [], []
        self.commits, self.switches = {}, 0
        self.gate = box.user_home / "gate/pipe"
        self.gate.parent.mkdir()
        os.mkfifo(self.gate)
        box.script("claude", Path(editor.__file__).read_text())
        box.cli("create", "editor", "--type", "cc")
        self.git("config --global user.name Me; git config --global user.email me@example.test")
        self.git("init -qb main")
        for name in ("first", "one/second", "one/third", "two/fourth"):
            (top / name).parent.mkdir(exist_ok=True)
            (top / name).write_text(editor.new_text(self.token("user")))
        self.user_commits()
        self.git("branch other")

    def step(self):
        steps = [self.start, self.user_edits, self.user_edits, self.user_commits]
        if self.tasks:
            steps += [self.follow_up, self.follow_up, self.apply, self.apply, self.undo, self.undo]
            steps += [self.user_switches, self.rewind, self.rewind, self.collide]
        try:
            self.rng.choice(steps)()
            for branch, commit in self.commits.items():
                self.git(f"merge-base --is-ancestor {commit} {branch}")
        except AssertionError as error:
            error.add_note("\n".join(map(str, self.story)))
            raise

    def git(self, arguments):
        command = f"git {arguments}"
        done = subprocess.run(
            command, shell=True, cwd=self.top, env=self.box.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done
        return done.stdout.strip()

    def token(self, author):
        return f"{author}{next(self.numbers)}"

    def orders(self, author, most):
        return [
            (self.rng.choice(VERBS), self.rng.randrange(1000), self.token(author))
            for _ in range(self.rng.randint(1, most))
        ]

    def state(self):
        """All that a refused write must leave as it is."""
        files = {str(it.relative_to(self.top)): it.read_text() for it in editor.files(self.top)}
        return files, self.git("for-each-ref refs/heads; git ls-files -s")

    def user_edits(self):
        orders = self.orders("user", 2)
        self.story.append(("user edits", orders))
        for order in orders:
            editor.edit(self.top, *order)

    def user_commits(self):
        self.story.append("user commits")
        # Where git ignores case, it sees a new spelling only once the old one has left the index.
        self.git("read-tree --empty; git add -A; git commit -q --allow-empty -m user")
        commit, branch = self.git("rev-parse HEAD --abbrev-ref HEAD").split()
        self.commits[branch] = commit

    def user_switches(self):
        self.user_commits()
        self.story.append("user switches")
        self.switches += 1
        self.git(f"switch -qf {('main', 'other')[self.switches % 2]}")

    def start(self, edits=None):
        is_clone = bool(edits) or self.rng.random() < 0.35
        params = self.box.params(profile="editor", cwd=str(self.top), rw=[str(self.gate.parent)])
        params |= {"worktree": True, "uncommitted": self.rng.random() < 0.5} if is_clone else {}
        self.tasks.append(task := Task(0, is_clone, switches=self.switches))
        self.work(task, lambda text: self.box.call("worker.run", **params, prompt=text), edits)

    def follow_up(self, task=None):
        task = task or self.rng.choice(self.tasks[-3:])
        params = {"sync": True} if task.is_clone and self.rng.random() < 0.6 else {}
        task.is_synced |= "sync" in params
        params |= {"id": task.id, "client_env": self.box.env}
        self.story.append(("sync", "sync" in params))
        self.work(task, lambda text: self.box.call("task.continue", **params, text=text))

    def work(self, task, start, edits=None):
        rng = self.rng
        orders = {"edits": edits or self.orders("task", 3), "gate": str(self.gate)}
        orders |= {"commits": rng.random() < 0.3, "fails": rng.random() < 0.1}
        orders |= {"resolves": rng.random() < 0.8}
        at_start, number = self.state(), start(json.dumps(orders))["id"]
        had = editor.tokens(self.top)
        task.id = task.id or number
        self.story.append((f"task {task.id} works", "clone" * task.is_clone, orders))
        meanwhile = rng.choice([None] * 4 + [self.user_edits] * 3 + [self.user_switches])
        # Opening the pipe returns once the agent has made its edits, and closing it lets it end.
        with self.gate.open("w"):
            assert self.state() == at_start
            if meanwhile:
                meanwhile()
                if rng.random() < 0.3:
                    self.user_commits()
            before, tokens = self.state(), editor.tokens(self.top)
        worker = self.box.call("worker.wait", id=number)
        self.story.append((worker["state"], worker["held"], worker["warnings"]))
        assert worker["state"] == ("failed" if orders["fails"] else "done"), worker
        seen, left, moved = map(set, json.loads(worker["report"] or worker["error"]))

        if not task.is_clone:
            assert not had - task.removed - seen, "the task lacks a version of the user's"
        assert not task.waiting - seen, "the task has lost work of its own"
        task.written |= left - seen
        task.own = task.own | (left - seen)
        task.ends[number] = self.diff(task), task.own
        task.removed |= seen - left
        task.carried |= moved
        if "met conflicts" in str(worker["warnings"]):
            task.carried |= left - had  # A file that the user deleted comes whole.
        task.waiting = (task.waiting | (left - seen)) & left
        if task.is_clone or worker["held"] or orders["fails"]:
            assert self.state() == before
            has_reason = meanwhile or task.is_held or task.switches != self.switches
            assert task.is_clone or orders["fails"] or has_reason, worker["held"]
            task.is_held = not task.is_clone
        else:
            self.check_applied(task, tokens)

    def diff(self, task):
        return base64.b64decode(self.box.call("task.diff", id=task.id)["data"]).decode()

    def apply(self, task=None):
        task, tokens = task or self.rng.choice(self.tasks[-3:]), editor.tokens(self.top)
        # A file that the task added and the user then edited is in the diff with their edit.
        task.carried.update(re.findall(r"(?m)^\+slot\d (\S+)$", self.diff(task)))
        conflicts = self.box.call("task.conflicts", id=task.id)["files"]
        if self.write("task.apply", task):
            assert not conflicts, "a conflict was listed that apply did not meet"
            self.check_applied(task, tokens)
        elif conflicts:
            self.settle(task, self.rng.choice(["mine", "task", "markers"]))

    def collide(self):
        """The user makes the edits that a clone has just made, so that the two conflict."""
        edits = self.orders("task", 3)
        self.start(edits)
        self.story.append("user collides")
        for _, number, _ in edits:
            editor.edit(self.top, self.rng.choice(VERBS), number, self.token("user"))
        self.apply(self.tasks[-1])

    def settle(self, task, way):
        before = editor.tokens(self.top)
        if not self.write("task.apply", task, on_conflict=way):
            assert "conflicts with your changes" not in str(self.story[-1])
            return
        now = editor.tokens(self.top)
        assert way == "task" or not before - now - task.removed, "the user's side is lost"
        assert way == "mine" or not task.waiting - now, "the task's side is lost"
        assert not self.box.call("task.conflicts", id=task.id)["files"]
        task.carried |= now - before - task.written  # A file that the user deleted comes whole.
        task.waiting, task.removed = set(), task.removed | (before - now)
        self.check_applied(task, before)
        if way == "markers" or self.rng.random() < 0.5:
            self.undo(task)

    def rewind(self):
        if len((task := self.rng.choice(self.tasks[-3:])).ends) < 2:
            self.follow_up(task)
        before = editor.tokens(self.top)
        files, diff, own = self.state()[0], self.diff(task), task.own
        worker = self.rng.choice([it for it in task.ends if task.ends[it][1] != own] or [task.id])
        if not (answer := self.write("task.rewind", task, id=worker)):
            return
        now, (wanted, task.own) = editor.tokens(self.top), task.ends[worker]
        assert self.diff(task) == wanted, "the task is not as that worker left it"
        assert not before - now - task.arrived - task.removed, "a version of the user's is lost"
        assert not now - before - task.written - task.removed - task.carried, "a stranger's came"
        if task.switches == self.switches and not task.is_synced:
            assert not now & (own - task.own), "later work is still in the folder"
        if answer["changed"] and self.rng.random() < 0.4:
            assert self.write("task.rewind", task, back=True), "the rewind cannot be taken back"
            assert (self.state()[0], self.diff(task)) == (files, diff)
            task.own, now = own, before
        task.displaced = (task.displaced | before) - now
        task.arrived |= now - before
        task.waiting, task.is_held = set(), not task.is_clone

    def check_applied(self, task, before):
        now = editor.tokens(self.top)
        assert not before - now - task.removed, "a version is lost that the task never removed"
        assert not now - before - task.written - task.carried, "a stranger's version arrived"
        assert not task.waiting - now, "only a part of the work arrived"
        task.displaced |= before - now
        task.arrived |= now - before
        task.waiting, task.is_held = set(), False

    def undo(self, task=None):
        task, before = task or self.rng.choice(self.tasks[-3:]), editor.tokens(self.top)
        answer = self.write("task.undo", task)
        if not (answer and answer["files"]):
            return
        now = editor.tokens(self.top)
        assert not before - now - task.arrived, "undo removed a version that is not the task's"
        assert not now - before - task.removed - task.carried, "undo brought a stranger's version"
        if task.switches == self.switches:
            assert not task.displaced - task.written - now, "undo did not bring everything back"
        task.displaced = set()

    def write(self, method, task, **params):
        """The answer, or None if it was refused and nothing has changed."""
        before = self.state()
        try:
            answer = self.box.call(method, **{"id": task.id} | params)
        except Refused as refusal:
            answer, said = None, (refusal.kind, refusal.message)
        self.story.append((method, task.id, params, answer or said))
        assert answer or (said[0], self.state()) == ("conflict", before)
        return answer
