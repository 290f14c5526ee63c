"""A throwaway user: a home, a project, and a real supervisor started on first use."""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from agent_box.core import linux
from agent_box.core.settings.home import Home

from .rpc import Rpc, output

BIN = Path(sys.executable).parent
AGENT_BOX = str(BIN / "agent-box")
OWN_GIT_PREAMBLE = "GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1"  # in plain.sh and as_user.sh


def eventually(probe, seconds=60):
    """What `probe` returns once it is true. For conditions that offer no event to wait on."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"never became true: {probe}"
        time.sleep(0.01)
    return found


def end_process(pid, number=signal.SIGKILL):
    """Signal a process that the test started, and return once it has ended."""
    pidfd = linux.pidfd_open(pid)
    try:
        linux.pidfd_send_signal(pidfd, number)
        assert select.select([pidfd], [], [], 60)[0], f"process {pid} did not end"
    finally:
        os.close(pidfd)


def freeze(pid):
    """Stop a process that the test started. Its threads can still work after the signal is sent,
    so this returns only once all of them have stopped."""
    process = psutil.Process(pid)
    process.suspend()

    def states():
        with contextlib.suppress(psutil.NoSuchProcess):  # A thread may end as it is looked at.
            return {psutil.Process(thread.id).status() for thread in process.threads()}

    eventually(lambda: states() == {psutil.STATUS_STOPPED})


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def read_each(processes, read=psutil.Process.name):
    """Each process's name, or what else `read` gives, but for those that end meanwhile."""
    found = {}
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found[process] = read(process)
    return found


def pid_namespace(process):
    return os.readlink(f"/proc/{process.pid}/ns/pid")


def without_own_git(processes):
    """Leaves out the sandboxes of the supervisor's git scripts, with every process in them.

    Only bwrap's arguments tell whose a sandbox is, since a script can change its environment. A
    bwrap that has no arguments is starting or ending.
    """
    namespaces, own = {}, set()
    for process in processes:
        with contextlib.suppress(psutil.Error, OSError):
            namespace, name, argv = pid_namespace(process), process.name(), process.cmdline()
            if name == "bwrap" and (not argv or OWN_GIT_PREAMBLE in str(argv)):
                own.add(namespace)
            else:
                namespaces[process] = namespace
    own.discard(pid_namespace(psutil.Process()))
    return [it for it, namespace in namespaces.items() if namespace not in own and is_alive(it)]


class Box:
    def __init__(self, root):
        self.root = root
        self.user_home = root / "home"
        self.home = self.user_home / ".agent-box"
        self.project = self.user_home / "project"
        self.bin = self.user_home / ".local/bin"
        self.project.mkdir(parents=True)
        self.bin.mkdir(parents=True)
        # AGENT_BOX_TEST_PATH goes first: it puts another bwrap, or the real agents, within reach.
        path = [self.bin, os.environ.get("AGENT_BOX_TEST_PATH"), "/usr/local/bin:/usr/bin:/bin"]
        self.env = {
            "HOME": str(self.user_home),
            "AGENT_BOX_HOME": str(self.home),
            "PATH": ":".join(str(part) for part in path if part),
            "LANG": "C.UTF-8",
        }
        self._cleanup = contextlib.ExitStack()

    def configure(self, **settings):
        self.home.mkdir(0o700, exist_ok=True)
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.items()]
        (self.home / "config.toml").write_text("".join(lines))

    def script(self, name, text):
        """An executable on this user's PATH: `sh`, unless `text` starts with its own `#!`."""
        path = self.bin / name
        path.write_text(text if text.startswith("#!") else f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def cli(self, *args, code=0, env=None, **options):
        """Run the command line to its end. `code=None` accepts any exit code."""
        options = {"cwd": self.project, "text": True, "timeout": 120} | options
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        command = [AGENT_BOX, *map(str, args)]
        done = subprocess.run(command, env=self.env | (env or {}), capture_output=True, **options)
        assert code in (None, done.returncode), done
        assert "Traceback" not in str(done.stderr), done.stderr
        return done

    def json(self, command, *args, **options):
        return json.loads(self.cli(command, "--json", *args, **options).stdout)

    def spawn(self, *args, env=None, program=AGENT_BOX, **options):
        """Start the command line with pipes. It is killed when the test ends."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {"cwd": self.project, **pipes} | options
        process = subprocess.Popen(
            [program, *map(str, args)], env=self.env | (env or {}), **options
        )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def connect(self):
        """A new connection, for the caller to close. Starts the supervisor if none answers."""
        try:
            return eventually(self._connect_to_the_living)
        except (FileNotFoundError, ConnectionRefusedError):
            self.cli("status")
            return Rpc(self.home / "supervisor.sock")

    def _connect_to_the_living(self):
        """A child that a killed supervisor was just starting holds its socket a moment longer."""
        rpc = Rpc(self.home / "supervisor.sock")
        with contextlib.suppress(psutil.NoSuchProcess):
            listener = psutil.Process(rpc.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED))
            if listener.status() != psutil.STATUS_ZOMBIE:
                return rpc
        with rpc:
            return None

    def crash(self, pid):
        """Kill the supervisor, and wait until no process of this user is left."""
        end_process(pid)
        eventually(lambda: not self.processes(), seconds=20)

    def call(self, method, **params):
        with self.connect() as rpc:
            return rpc.call(method, **params)

    def params(self, script=None, **params):
        """`worker.run` parameters: for a shell script, or as given."""
        command = {} if script is None else {"argv": ["sh", "-c", script]}
        where = {} if params.get("scratch") else {"cwd": str(self.project)}
        return {"client_env": self.env, **command, **where, **params}

    def start(self, script=None, **params):
        return self.call("worker.run", **self.params(script, **params))["id"]

    def finish(self, script=None, **params):
        """Run a worker to its end and return it."""
        return self.call("worker.wait", id=self.start(script, **params))

    def events(self, worker_id, **params):
        with self.connect() as rpc:
            rpc.call("worker.watch", id=worker_id, **params)
            return rpc.notes

    def stdout(self, script=None, **params):
        """What a worker prints. It must succeed."""
        worker = self.finish(script, **params)
        events = self.events(worker["id"])
        assert worker["state"] == "done", (worker, output(events, "stderr"))
        return output(events).decode()

    def await_output(self, worker_id, text):
        with self.connect() as rpc:
            rpc.send("worker.watch", id=worker_id)
            rpc.until(lambda _: text.encode() in output(rpc.notes))

    def kill_supervisor(self, number=signal.SIGKILL):
        """Returns once the supervisor has ended and its lock is free or a successor's. A child
        that it had just forked holds the lock and the socket a moment longer."""
        pid, home = self.call("hello")["pid"], Home(str(self.home))
        end_process(pid, number)
        lock = Path(home.lock)
        eventually(lambda: not (home.is_served() and lock.read_text().startswith(f"{pid}\n")))

    def processes(self):
        """Every live process that has this user's HOME, sandboxed or not."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                ours = process.environ().get("HOME") == str(self.user_home)
                if ours and process.pid != os.getpid():
                    found.append(process)
        return found

    def commands(self):
        return read_each(self.processes(), psutil.Process.cmdline)

    def sandboxed(self, *, own_git=False):
        """Every live process of this user's sandboxes, bwrap's own included.

        The supervisor's own git, which compares snapshots once a worker has ended, counts only
        with `own_git`.
        """
        found = set()
        outside = pid_namespace(psutil.Process())
        for process in self.processes():
            with contextlib.suppress(psutil.Error, OSError):
                inside = pid_namespace(process) != outside
                if process.name() == "bwrap" and not inside:
                    # A process in the middle of its exec has no environment to be found by.
                    found.update(filter(is_alive, process.children(recursive=True)), [process])
                elif inside:
                    found.add(process)
        return sorted(found if own_git else without_own_git(found), key=lambda it: it.pid)

    def _stop_supervisor(self):
        with contextlib.suppress(OSError), Rpc(self.home / "supervisor.sock") as rpc:
            end_process(rpc.call("hello")["pid"], signal.SIGTERM)

    def _is_cleared(self):
        """A client that was still running, such as a window, may have started a new supervisor."""
        if left := self.processes():
            self._stop_supervisor()
        return not left

    def close(self):
        """Stop the supervisor, and fail the test if a process is left or its log shows a fault."""
        self._stop_supervisor()
        self._cleanup.close()
        try:
            eventually(self._is_cleared, seconds=10)
        except AssertionError:
            left = [(process.pid, argv) for process, argv in self.commands().items()]
            for pid, _ in left:
                with contextlib.suppress(ProcessLookupError):
                    end_process(pid)
            raise AssertionError(f"the test left processes behind: {left}") from None
        with contextlib.suppress(OSError):
            lines = (self.home / "supervisor.log").read_text().splitlines()
            late = [line for line in lines if '"late import"' in line]
            assert not late, f"add these to the supervisor's preload.py: {late}"
            uncoded = [line for line in lines if '"message without a code"' in line]
            assert not uncoded, f"word these in agent_box/text/messages: {uncoded}"
