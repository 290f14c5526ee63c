"""A `Box` whose user has a real systemd manager, and agent-box installed from a wheel."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import psutil

from .box import Box

UID = "54321"
REPOSITORY = Path(__file__).resolve().parents[2]


def install_wheel(folder):
    """Build the wheel and unpack it in a new environment. Returns that environment's python."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    venv = folder / "my tools 100%"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/python*/site-packages")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
    # Lends the dependencies. The .pth files in there, the editable install's too, are not read.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    folder.chmod(0o755)
    return venv / "bin/python"


class SystemdBox(Box):
    """Its user may not be reached by `call`, which connects as root: use `cli` and `json`."""

    def __init__(self, root, python):
        super().__init__(root)
        self.python = python
        self.home = self.user_home / "state 100% $HOME 状态"
        self.env |= {"AGENT_BOX_HOME": str(self.home), "XDG_RUNTIME_DIR": f"/run/user/{UID}"}
        subprocess.run(["chown", "-hR", f"{UID}:{UID}", root], check=True)
        command = [Path(__file__).with_name("with-user-systemd"), UID, self.user_home]
        self._rig = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._rig.stdout.readline() == b"ready\n"
        (unshare,) = psutil.Process(self._rig.pid).children()
        (init,) = unshare.children()
        self._enter = ["nsenter", "-t", str(init.pid), "-m", "-p", "-C", f"--wdns={self.project}"]
        self._enter += ["setpriv", "--reuid", UID, "--regid", UID, "--groups", "systemd-journal"]

    def run(self, *command, code=0, env=None):
        command = [*self._enter, *map(str, command)]
        env = self.env | (env or {})
        done = subprocess.run(command, env=env, input="", capture_output=True, text=True)
        assert code in (None, done.returncode), done
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def cli(self, *args, **options):
        return self.run(self.python, "-m", "agent_box", *args, **options)

    def systemctl(self, *args, **options):
        return self.run("systemctl", "--user", *args, **options).stdout.strip()

    def setting(self, name):
        return self.systemctl("show", "agent-box.service", "--value", "-p", name)

    def hello(self):
        ask = 'echo \'{"jsonrpc":"2.0","id":1,"method":"hello"}\' | "$0" -m agent_box relay'
        return json.loads(self.run("sh", "-c", ask, self.python).stdout)["result"]

    def supervisors(self):
        found = psutil.process_iter(["cmdline", "environ"])
        return [
            process
            for process in found
            if "agent_box_supervisor" in (process.info["cmdline"] or [])
            and (process.info["environ"] or {}).get("HOME") == str(self.user_home)
        ]

    def workers(self):
        """Every live process in a sandbox, which is two PID namespaces below the test."""
        found = []
        for process in self.processes():
            try:
                status = Path(f"/proc/{process.pid}/status").read_text()
            except OSError:
                continue
            if _depth(status) > _depth(Path(f"/proc/{os.getpid()}/status").read_text()) + 1:
                found.append(process)
        return found

    def close(self):
        with self._rig:
            pass


def _depth(status):
    return len(status.partition("NSpid:")[2].partition("\n")[0].split())
