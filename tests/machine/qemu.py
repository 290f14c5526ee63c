"""An emulated machine that can lose its power, and real logins to it over ssh."""

import json
import shlex
import subprocess
import time
from contextlib import contextmanager

PORT = 2222  # scripts/machine gives this run a network namespace of its own.
BOOT_SECONDS = 900
COMMAND_SECONDS = 900
# WSL reaches a Windows drive through 9p too, though that one also ignores letter case.
MOUNT_DRIVE = "mount -m -t 9p -o trans=virtio,version=9p2000.L,cache=mmap,noatime drive /mnt/c"


class Machine:
    def __init__(self, folder):
        self.folder = folder

    @contextmanager
    def powered(self, kernel_options=""):
        """Boots. Leaving the block cuts the power: what the guest had not yet written is lost."""
        (kernel,) = self.folder.glob("root/boot/vmlinuz-*")
        (initrd,) = self.folder.glob("root/boot/initrd.img-*")
        network = f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{PORT}-:22"
        options = f"root=/dev/vda console=ttyS0 quiet {kernel_options}"
        drive = f"local,path={self.folder}/drive,mount_tag=drive,security_model=mapped-file"
        command = [
            *("qemu-system-x86_64", "-accel", "tcg", "-smp", "1", "-m", "1536", "-display", "none"),
            *("-kernel", kernel, "-initrd", initrd, "-append", options, "-virtfs", drive),
            *("-drive", f"file={self.folder}/disk.img,format=raw,if=virtio", "-nic", network),
            *("-device", "virtio-rng-pci", "-serial", f"file:{self.folder}/console.log"),
        ]
        began = time.monotonic()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as qemu:
            try:
                ready = [*self.ssh("root"), "systemctl is-system-running --wait; true"]
                while subprocess.run(ready, input="", capture_output=True).returncode:
                    in_time = time.monotonic() - began < BOOT_SECONDS
                    assert in_time, f"No boot. See {self.folder}/console.log"
                    assert qemu.poll() is None, "QEMU has ended."
                    time.sleep(2)
                print(f"Booted in {time.monotonic() - began:.0f} s.")
                yield qemu
            finally:
                qemu.kill()

    @contextmanager
    def login(self, user):
        """One session of logind's. Leaving the block logs out."""
        ssh = self.ssh(user, "-S", f"{self.folder}/{user}.ssh")
        (self.folder / f"{user}.ssh").unlink(missing_ok=True)
        hold = [ssh[0], "-M", *ssh[1:], "echo in; cat"]
        with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as session:
            assert session.stdout.readline() == b"in\n", f"{user} could not log in."
            yield Login(ssh)

    def ssh(self, user, *options):
        settings = ["BatchMode=yes", "ConnectTimeout=30", "IdentitiesOnly=yes", "LogLevel=QUIET"]
        settings += ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"]
        return [
            *("ssh", "-F", "none", "-i", f"{self.folder}/key", "-p", str(PORT), *options),
            *(f"-o{setting}" for setting in settings),
            f"{user}@127.0.0.1",
        ]


class Login:
    def __init__(self, ssh, folder="~"):
        self._ssh, self._folder = ssh, folder

    def inside(self, folder):
        return Login(self._ssh, folder)

    def ask(self, line, code=0):
        """What a line of shell prints, on both streams. `code=None` accepts any exit code."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*self._ssh, f"cd {self._folder} && bash -lc {shlex.quote(line)}"]
        done = subprocess.run(command, input="", text=True, timeout=COMMAND_SECONDS, **pipes)
        assert code in (None, done.returncode), f"`{line}` gave {done.returncode}: {done.stdout}"
        return done.stdout.strip()

    def type(self, line, code=0):
        """As `ask`, and shown in the transcript."""
        print(f"$ {line}")
        if printed := self.ask(line, code):
            print(printed)
        return printed

    def start(self, arguments):
        return int(self.type(f"agent-box run -d {arguments}").split()[-1])

    def worker(self, number):
        return json.loads(self.ask(f"agent-box status --json {number}"))
