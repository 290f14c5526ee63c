"""Runs one of the user's own programs outside any sandbox, with their keys and logins."""

import os
import re
import shutil
import signal
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import anyio

from agent_box.core import linux
from agent_box.core.host.login_env import login_env
from agent_box.core.host.paths import within_any
from agent_box.core.launch.compose import user_home
from agent_box.core.settings.secrets import without_logins
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...common.shell import read_script

SAID_CHARS = 2000

_LIFELINE = ["/bin/sh", "-c", read_script(__file__, "lifeline.sh"), "sh"]
# These say which repository git is in. A client that a hook started has them.
_OF_A_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|NAMESPACE|\w*OBJECT_DIRECTOR\w+)"
)
# How the user's keys and keyring are reached. A client on another machine cannot say.
_OF_THE_SESSION = ("SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "WSL_INTEROP")
_WORDS = re.compile(r"""[^\s:=!'";]+""")


class Ran(NamedTuple):
    exit_code: int
    stdout: bytes
    said: str  # the end of its stderr, without the logins in any URL


@dataclass(frozen=True)
class Unsandboxed:
    env: Mapping[str, str] = field(repr=False)
    untrusted: Sequence[str]  # the folders in which a worker may have put a program

    @staticmethod
    def for_client(client_env: Mapping[str, str], untrusted: Sequence[str]) -> "Unsandboxed":
        """The client's variables, but for those that lead into `untrusted`. It blocks."""
        env = {**client_env, "HOME": user_home(client_env)}
        if not env.get("PATH"):
            session = {name: os.environ[name] for name in _OF_THE_SESSION if name in os.environ}
            env = session | dict(login_env()) | {name: it for name, it in env.items() if it}
        given = Unsandboxed(env, untrusted)
        search = [it for it in env["PATH"].split(":") if it.startswith("/")]
        kept = {
            name: value
            for name, value in env.items()
            if name.isidentifier() and not _OF_A_REPOSITORY.fullmatch(name)
            if "\0" not in value and not given.leads_into_project(value)
        }
        kept["PATH"] = ":".join(it for it in search if not given.leads_into_project(it))
        kept["HOME"] = env["HOME"]
        return Unsandboxed(kept | {"GIT_TERMINAL_PROMPT": "0"}, untrusted)

    def leads_into_project(self, text: str) -> bool:
        """Whether a path, or a word of a command, names what a worker may have written."""
        text = re.sub(r"\$HOME\b|\$\{HOME\}|(?<![^\s:=!'\"])~", lambda _: self.env["HOME"], text)
        paths = (it for it in (text, *_WORDS.findall(text)) if it.startswith("/"))
        spelt_out = any(f"{folder}/" in text for folder in self.untrusted)
        return spelt_out or any(within_any(os.path.realpath(it), self.untrusted) for it in paths)

    def find(self, program: str) -> str | None:
        found = shutil.which(program, path=self.env["PATH"])
        return None if found is None or self.leads_into_project(found) else found

    async def run(
        self, argv: Sequence[str], cwd: str, env: Mapping[str, str], given: bytes = b""
    ) -> Ran:
        """It has no terminal to ask on. Cancelling kills it. Raises `BoxError` if it is missing."""
        if not (program := self.find(argv[0])):
            raise BoxError("not_found", messages.PROGRAM_IS_MISSING(program=argv[0]))
        with ExitStack() as stack:
            # Files stand for pipes, which an agent that it starts would hold open for hours.
            stdin, stdout, stderr = (
                stack.enter_context(open(linux.memfd_create(name), "wb+"))  # noqa: ASYNC230
                for name in ("stdin", "stdout", "stderr")
            )
            stdin.write(given)
            stdin.flush()
            process = await anyio.open_process(
                [*_LIFELINE, f"/proc/self/fd/{stdin.fileno()}", program, *argv[1:]],
                pass_fds=[stdin.fileno()],
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env={**self.env, **env},
                start_new_session=True,
            )
            try:
                exit_code = await process.wait()
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                with anyio.CancelScope(shield=True):
                    await process.aclose()
            stdout.seek(0)
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 100 * SAID_CHARS))
            said = without_logins(stderr.read().decode(errors="replace")).strip()
            return Ran(exit_code, stdout.read(), said[-SAID_CHARS:])
