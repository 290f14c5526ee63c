"""The supervisor's own short jobs on untrusted files. They run sandboxed too, and hold no slot."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

import anyio

from agent_box.agents.base import Command
from agent_box.launch.compose import compose
from agent_box.sandbox import Sandbox
from agent_box_protocol.errors import BoxError

from ..workers.context import Context, in_thread
from .pipes import Pipe

ERRAND_SECONDS = 1800
KEPT_BYTES = 64 * 1024
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


@dataclass
class Errands:
    """Call it for a command's exit code, stdout and stderr. Cancelling kills the command."""

    context: Context
    client: Mapping[str, str]

    async def __call__(
        self,
        argv: Sequence[str],
        *,
        cwd: str,
        ro: Sequence[str] = (),
        rw: Sequence[str] = (),
        own_cwd: bool = False,
    ) -> tuple[int, bytes, bytes]:
        context = self.context
        spec = compose(
            context.home,
            context.config,
            Command(argv),
            cwd=cwd,
            profile=None,
            options={"ro": list(ro), "rw": list(rw), "net": "none"},
            # The user's PATH may lead into a project, where a worker can have put its own `git`.
            client={**self.client, "PATH": SYSTEM_PATH},
            env={},
            own_cwd=own_cwd,
        )
        said: dict[Pipe, bytes] = {}

        async def collect(pipe: Pipe) -> None:
            said[pipe] = await pipe.read_tail(KEPT_BYTES)

        with (
            closing(await in_thread(lambda: Sandbox(spec))) as sandbox,
            anyio.move_on_after(ERRAND_SECONDS),
        ):
            async with context.spawner.spawn(sandbox, spec.env["HOME"], stdin=False) as child:
                sandbox.admit(await child.at_gate())
                await child.open_gate()
                async with anyio.create_task_group() as readers:
                    readers.start_soon(collect, child.stdout)
                    readers.start_soon(collect, child.stderr)
                    await child.exited()
                    await child.kill()
                return child.reap(), said[child.stdout], said[child.stderr]
        raise BoxError("sandbox", f"git had not finished in {cwd} after {ERRAND_SECONDS} s.")
