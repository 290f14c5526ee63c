"""The Linux half of the stand-in wsl.exe, and a `wslpath` to go with it.

It models `-d`, `--exec`, `-l -q`, the bare PATH of `--exec`, and wsl.exe's own errors and warnings
with their encodings, as WSL's source has them. It does not model start-up delay, consoles or the
lifetime of a distribution.
"""

import contextlib
import secrets
import signal
import socket
import socketserver
import struct
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

OWN_FAILURE = 0xFFFFFFFF
NO_SUCH_DISTRO = "不存在具有所提供名称的分发。\r\n错误代码: Wsl/Service/WSL_E_DISTRO_NOT_FOUND\r\n"
NO_DISTRO_AT_ALL = (
    "Windows Subsystem for Linux has no installed distributions.\r\n"
    "Use 'wsl.exe --install <Distro>' to install.\r\n"
)
WARNING = "wsl: 检测到 localhost 代理配置，但未镜像到 WSL。\r\n"

WSLPATH = r"""#!/bin/sh
if [ "$*" = '-w /' ]; then printf '%s\n' '\\wsl.localhost\{name}\'; exit; fi
drive={drives}/$(printf %.1s "$2" | tr A-Z a-z)
[ -d "$drive" ] || {{ echo "wslpath: $2" >&2; exit 1; }}
printf '%s\n' "$drive${{2#?:}}" | tr '\\' /
"""


def install_wslpath(folder, name, drives):
    """`drives` is this distribution's `automount.root`."""
    program = folder / "wslpath"
    program.write_text(WSLPATH.format(name=name, drives=drives))
    program.chmod(0o755)


class Bridge(socketserver.ThreadingTCPServer):
    """`distros` maps each name, the default first, to the environment of its commands."""

    def __init__(self, distros):
        super().__init__(("127.0.0.1", 0), _Call)
        self.distros = distros
        self.calls = []
        self.password = secrets.token_hex()
        self.env = {
            "FAKE_WSL_PORT": str(self.server_address[1]),
            "FAKE_WSL_PASSWORD": self.password,
        }
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Call(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.sending = threading.Lock()
        if self.word() != self.server.password:
            return
        self.encoding = "utf-8" if self.word() == "1" else "utf-16-le"
        (count,) = struct.unpack("<I", self.rfile.read(4))
        args = [self.word() for _ in range(count)]
        with contextlib.suppress(OSError), ThreadPoolExecutor(2) as self.threads:
            self.wfile.write(struct.pack("<II", 0, self.wsl(args)))
            self.connection.shutdown(socket.SHUT_WR)
            self.rfile.read()  # closing on unread input would reset the link, and lose the status

    def word(self):
        return b"".join(iter(lambda: self.rfile.read(1).strip(b"\0"), b"")).decode()

    def send(self, stream, data):
        with self.sending:
            self.wfile.write(struct.pack("<II", stream, len(data)) + data)

    def say(self, text, code):
        self.send(1, text.encode(self.encoding))
        return code

    def wsl(self, args):
        self.server.calls.append(args)
        distros = self.server.distros
        if args == ["-l", "-q"]:
            return self.say("".join(f"{name}\r\n" for name in distros), 0)
        if not distros:
            return self.say(NO_DISTRO_AT_ALL, OWN_FAILURE)
        name = next(iter(distros))
        if args[:1] == ["-d"]:
            name = {name.lower(): name for name in distros}.get(args[1].lower())
            args = args[2:]
        if name is None:
            return self.say(NO_SUCH_DISTRO, OWN_FAILURE)
        if args[:1] != ["--exec"]:
            return self.say(f"The stand-in does not model {args}\r\n", OWN_FAILURE)
        self.send(2, WARNING.encode(self.encoding))
        return self.execute(args[1:], distros[name] | {"WSL_DISTRO_NAME": name})

    def execute(self, command, env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        try:
            child = subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes)
        except OSError as error:
            self.send(2, f"execvpe({command[0]}) failed: {error.strerror}\n".encode())
            return 1
        self.threads.submit(self.feed, child)
        stderr = self.threads.submit(self.play, 2, child.stderr)
        self.play(1, child.stdout)
        stderr.result()
        return abs(child.wait())

    def play(self, stream, pipe):
        with contextlib.suppress(OSError), pipe:
            while data := pipe.read1(65536):
                self.send(stream, data)

    def feed(self, child):
        with contextlib.suppress(OSError), child.stdin:
            while data := self.rfile.read1(65536):
                child.stdin.write(data)
                child.stdin.flush()
        # A killed wsl.exe hangs up on its command. Only a write tells that from the end of stdin.
        try:
            while child.poll() is None:
                self.send(2, b"")
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(0.05)
        except OSError:
            child.send_signal(signal.SIGHUP)
