"""Windows CPython under Wine, whose stand-in wsl.exe leads to a `Box`.

Run scripts/install-wine first. The distribution `Ubuntu`, the default, is the box's user, with
agent-box on the PATH of a login shell that prints a banner. `Bare` lacks agent-box. Drive `D:` is
`Windows.drive`, which WSL mounts under an `automount.root` other than /mnt.
"""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from .box import AGENT_BOX
from .wsl.bridge import Bridge, install_wslpath

REPOSITORY = Path(__file__).resolve().parents[2]
RIG = REPOSITORY / ".tools/wine"
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
# Debian's Wine has no preloader. A heap at a random address can cover 0x7ffe0000, where Windows has
# its shared user data, and that process then fails to start. Children inherit the fixed layout.
WINE = ("setarch", "--addr-no-randomize", "wine")
CLI = ("-c", "import sys; from agent_box.cli.main import main; sys.exit(main())")


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    """Use it in a `with`. `screen=True` gives Windows programs a display."""

    def __init__(self, box, screen=False):
        assert (RIG / "prefix/ready").exists(), "run scripts/install-wine first"
        self._cleanup = contextlib.ExitStack()
        self.drive = box.root / "drives/d"
        self.drive.mkdir(parents=True)
        self.distros = _distros(box, self.drive.parent)
        bridge = Bridge(self.distros)
        self._cleanup.callback(bridge.close)
        self.calls = bridge.calls  # the arguments of each wsl.exe
        sources = (REPOSITORY, REPOSITORY / "protocol")
        self.env = bridge.env | {
            "PATH": "/usr/bin:/bin",
            "HOME": str(box.root),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(_private_prefix(box.root / "wine", self.drive)),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
            "PYTHONPATH": ";".join(map(windows_path, sources)),
        }
        if screen:
            self.env["DISPLAY"] = self._start_screen()
        # Started apart, or Wine's background programs would inherit a test's pipes and hold them.
        quiet = {"env": self.env, **dict.fromkeys(PIPES, subprocess.DEVNULL), "check": True}
        subprocess.run(["wineserver", "--persistent"], **quiet)
        self._cleanup.callback(subprocess.run, ["wineserver", "--wait"], **quiet)
        self._cleanup.callback(subprocess.run, ["wineserver", "--kill"], **quiet)
        subprocess.run([*WINE, "cmd", "/c", "exit"], **quiet)

    def spawn(self, *args, env=None, cwd=None):
        """Start `python.exe ARGS` with binary pipes. Qt's variables need the prefix `WINE`."""
        command = [*WINE, RIG / "python/python.exe", *map(str, args)]
        env = self.env | (env or {})
        process = subprocess.Popen(command, env=env, cwd=cwd or self.drive, **PIPES)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def python(self, *args, code=0, input=b"", **options):
        """Run `python.exe ARGS` to its end. Its output is read as UTF-8."""
        process = self.spawn(*args, **options)
        streams = process.communicate(input, timeout=180)
        stdout, stderr = (data.decode(errors="replace").replace("\r\n", "\n") for data in streams)
        assert code in (None, process.returncode), (process.returncode, stdout, stderr)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def cli(self, *args, **options):
        return self.python(*CLI, *args, **options)

    def _start_screen(self):
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
        xvfb = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._cleanup.enter_context(xvfb)
        self._cleanup.callback(xvfb.terminate)
        return f":{int(xvfb.stdout.readline())}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()


def _distros(box, drives):
    system, tools, bare = box.root / "wsl-bin", box.user_home / "tools", box.root / "bare"
    for folder in (system, tools, bare):
        folder.mkdir()
    install_wslpath(system, "Ubuntu", drives)
    (tools / "agent-box").symlink_to(AGENT_BOX)
    profile = f'echo "Welcome to Ubuntu"\nPATH="{tools}:{box.env["PATH"]}"\n'
    (box.user_home / ".profile").write_text(profile)
    common = {"PATH": f"{system}:/usr/bin:/bin", "SHELL": "/bin/bash", "LANG": "C.UTF-8"}
    return {"Ubuntu": common | {"HOME": str(box.user_home)}, "Bare": common | {"HOME": str(bare)}}


def _private_prefix(prefix, drive):
    """A prefix has one wineserver, which makes every socket in its own network namespace."""
    shared = RIG / "prefix"
    (prefix / "dosdevices").mkdir(parents=True)
    for registry in shared.glob("*.reg"):
        shutil.copy(registry, prefix)
    (prefix / ".update-timestamp").write_text("disable\n")
    os.symlink(shared / "drive_c", prefix / "drive_c")
    for letter, target in {"c:": shared / "drive_c", "d:": drive, "z:": "/"}.items():
        os.symlink(target, prefix / "dosdevices" / letter)
    return prefix
