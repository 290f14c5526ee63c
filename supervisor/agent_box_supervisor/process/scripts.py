"""The supervisor's own short jobs on untrusted files. They run sandboxed too, and hold no slot."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import anyio

from agent_box.core.agents.base import Command
from agent_box.core.host.paths import within, within_any
from agent_box.core.launch.compose import compose
from agent_box.core.sandbox import Sandbox, Spec
from agent_box.core.settings.config import Config
from agent_box.core.settings.home import Home
from agent_box.text.messages import running
from agent_box_protocol.errors import BoxError

from ..common.threads import in_thread
from .pipes import Pipe
from .process_tree import Spawner
from .sandboxed import Program, run_sandboxed

MAX_SECONDS = 1800
KEPT_BYTES = 64 * 1024
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@dataclass
class ScriptResult(Program):
    """A script's exit code, and the end of each of its streams."""

    exit_code: int = 0
    stdout: bytes = b""
    stderr: bytes = b""
    kept_bytes: int = KEPT_BYTES  # of stdout

    async def read_stdout(self, pipe: Pipe) -> None:
        self.stdout = await pipe.read_tail(self.kept_bytes)

    async def read_stderr(self, pipe: Pipe) -> None:
        self.stderr = await pipe.read_tail(KEPT_BYTES)

    def ended(self, exit_code: int, *, killed: bool) -> None:
        self.exit_code = exit_code


@dataclass
class ScriptRunner:
    home: Home
    config: Config
    spawner: Spawner
    client_env: Mapping[str, str]

    async def run(
        self,
        argv: Sequence[str],
        *,
        cwd: str,
        ro: Sequence[str] = (),
        rw: Sequence[str] = (),
        own_cwd: bool = False,
        as_user: bool = False,
        kept_bytes: int = KEPT_BYTES,
        shape: Callable[[Spec], Spec] = lambda spec: spec,
    ) -> ScriptResult:
        """Run a command with no network. Cancelling kills it.

        The command gets the user's git settings, and the programs they name, only with `as_user`.
        `ro` and `rw` may name folders of agent-box's own. `shape` may alter the final sandbox.
        """
        # The user's PATH may lead into a project, where a worker can have put its own programs.
        search = self.client_env.get("PATH", "").split(":") if as_user else []
        search = [it for it in search if it.startswith("/") and not within_any(it, (cwd, *ro, *rw))]
        own = {path for path in (*ro, *rw) if within(path, self.home.root)}
        users_ro, users_rw = ([path for path in paths if path not in own] for paths in (ro, rw))
        spec = compose(
            self.home,
            self.config,
            Command(argv),
            cwd=cwd,
            profile=None,
            options={"ro": users_ro, "rw": users_rw, "net": "none"},
            client={**self.client_env, "PATH": ":".join((SYSTEM_PATH, *search))},
            env={},
            own_cwd=own_cwd,
            carry="git" if as_user else "nothing",
        )
        own_ro, own_rw = ([path for path in paths if path in own] for paths in (ro, rw))
        spec = replace(spec, own_ro=own_ro, own_rw=own_rw)
        result = ScriptResult(kept_bytes=kept_bytes)
        with anyio.move_on_after(MAX_SECONDS):
            sandbox = await in_thread(lambda: Sandbox(shape(spec)))
            await run_sandboxed(self.spawner, sandbox, result)
            return result
        raise BoxError("sandbox", running.GIT_SCRIPT_TIMED_OUT(folder=cwd, seconds=MAX_SECONDS))
