"""Start-up and shutdown, in order. The home's lock is already held."""

import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import anyio

from agent_box import __version__
from agent_box.client.local import with_socket_address
from agent_box.core import linux
from agent_box.core.database import conversion
from agent_box.core.settings.config import Config, load_config
from agent_box.core.settings.home import Home
from agent_box.text.messages.common import SENTENCES
from agent_box.text.messages.task_state import DIED_WITH_SUPERVISOR
from agent_box.text.messages.wire import CANNOT_LISTEN
from agent_box_protocol.errors import BoxError

from . import preload
from .common import logging
from .common.threads import in_thread
from .process.process_tree import Spawner
from .process.scripts import ScriptRunner
from .rpc import systemd
from .rpc.handlers import HANDLERS
from .rpc.server import Server
from .store import queries
from .store.connection import Store, open_store
from .tasks.recovery import announce_recovered, catch_up, end_cut_writes, recover
from .tasks.terminals import await_leaving
from .workers.context import Context
from .workers.pool import Pool
from .workers.stopping import Stop
from .workspace.trash import empty_trash

Ready = Callable[[str | None], None]


def serve(home: Home, ready: Ready) -> None:
    """Run until told to stop. Raises `BoxError` if it cannot start."""
    logging.configure(home, to_stderr=systemd.under_systemd() or os.isatty(2))
    try:
        anyio.run(_serve, home, ready)
    except BoxError as error:
        logging.log.error("could not start", reason=error.message)
        raise
    except Exception:
        logging.log.exception("crashed")
        raise


async def _serve(home: Home, ready: Ready) -> None:
    config = load_config(home)
    linux.share_one_heap()
    preload.load_everything()
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async with open_store(home) as store:
            unconverted = await _convert_older_formats(home, config, store)
            interrupted = await recover(home, store)
            stale, news = await end_cut_writes(home, store)
            stale += await store.read(queries.rewinding_tasks)
            news += unconverted
            opened = await store.read(queries.opened_tasks)
            with _listening(home) as listener, Spawner() as spawner:
                async with anyio.create_task_group() as tasks:
                    context = Context(home, config, store, spawner, tasks)
                    pool = Pool(context)
                    server = Server(pool, HANDLERS)

                    async def on_signal() -> None:
                        await anext(signals)
                        await pool.close("supervisor_gone", by="signal")

                    tasks.start_soon(on_signal)
                    tasks.start_soon(server.serve, listener)
                    tasks.start_soon(systemd.watchdog)
                    for task in {*stale, *(worker["task"] or 0 for worker in interrupted)}:
                        tasks.start_soon(catch_up, context, task)
                    for worker in interrupted:
                        tasks.start_soon(announce_recovered, pool, worker["id"])
                    for task, session in opened:
                        tasks.start_soon(await_leaving, pool, task, session)
                    if os.path.isdir(home.trash):  # noqa: ASYNC240
                        tasks.start_soon(in_thread, partial(empty_trash, home))
                    Path(home.shutdown_mark).unlink(missing_ok=True)  # noqa: ASYNC240
                    logging.log.info("serving", version=__version__, pid=os.getpid())
                    preload.report_late_imports()
                    systemd.notify("READY=1")
                    warnings = [store.warning, *news] if store.warning else news
                    ready(SENTENCES(messages=warnings) if warnings else None)

                    try:
                        await pool.closed.wait()
                    finally:
                        # After a crash the group would wait for workers that nobody can stop.
                        pool.stop_all(Stop("supervisor_gone", error=DIED_WITH_SUPERVISOR()))
                    systemd.notify("STOPPING=1")
                    await server.drain()
                    tasks.cancel_scope.cancel()
    logging.log.info("stopped")


async def _convert_older_formats(home: Home, config: Config, store: Store) -> list[str]:
    """Returns what to tell the user of the tasks that could not be converted."""
    if not await store.read(conversion.stage):
        return []
    if await store.read(conversion.is_new_home, home):
        await store.write(conversion.end)
        return []
    from .migrate import convert_home

    with Spawner() as spawner:
        return await convert_home(home, store, ScriptRunner(home, config, spawner, {}))


@contextmanager
def _listening(home: Home) -> Iterator[socket.socket]:
    if inherited := systemd.inherited_listener():
        with inherited:
            yield inherited
        return
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            # We hold the lock, so a socket file that is already there has no supervisor behind it.
            with suppress(FileNotFoundError):
                os.unlink(home.socket)
            os.fchmod(listener.fileno(), 0o600)
            with_socket_address(home, listener.bind)
            listener.listen(socket.SOMAXCONN)
        except OSError as error:
            message = CANNOT_LISTEN(path=home.socket, reason=error.strerror)
            raise BoxError("storage", message) from None
        ours = os.stat(home.socket).st_ino
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.stat(home.socket).st_ino == ours:  # else systemd has taken the path over
                    os.unlink(home.socket)
