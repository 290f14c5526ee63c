"""`python -m agent_box_supervisor`: claim the home, then serve."""

import argparse
import fcntl
import gc
import json
import os
import signal
import sys
import time
from contextlib import suppress

from agent_box import __version__
from agent_box.core.settings.home import Home, storage_error
from agent_box.core.settings.installation import code_folders, remember_build
from agent_box.text.messages import for_terminal
from agent_box.text.messages.serving import HOME_ALREADY_SERVED
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import for_wire

from .common.own_build import BUILD, STAMP

EXIT_CODES = {"invalid": 2, "busy": 75}


class Starter:
    """Whoever started this process: a client listening on a pipe, or a terminal."""

    def __init__(self, pipe: int | None) -> None:
        self._pipe = pipe

    def ready(self, warning: str | None) -> None:
        self._tell(for_wire({"notice": warning}), warning)

    def failed(self, error: BoxError) -> None:
        self._tell({"error": error.to_wire()}, error.message)

    def _tell(self, report: dict[str, object], text: str | None) -> None:
        if self._pipe is not None:
            with suppress(BrokenPipeError), open(self._pipe, "w") as pipe:
                json.dump(report, pipe)
            self._pipe = None
        elif text:
            print(f"agent-box: {for_terminal(text)}", file=sys.stderr)


def claim(home: Home) -> None:
    """Hold the home's lock until this process ends, however it ends."""
    home.ensure()
    try:
        lock = os.open(home.lock, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise storage_error(home.lock, error) from None
    # Clients test the lock by holding it for an instant, so one refusal proves nothing.
    for _ in range(50):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The pid and version are for people to read. The build saves each client a request.
            with suppress(OSError):
                lines = (os.getpid(), __version__, BUILD, *code_folders())
                description = os.fsencode("".join(f"{line}\n" for line in lines))
                os.ftruncate(lock, os.write(lock, description))
            remember_build(home, STAMP, BUILD)
            return
        if home.is_served():
            break
        time.sleep(0.02)
    raise BoxError("busy", HOME_ALREADY_SERVED(path=home.root))


def main() -> int:
    parser = argparse.ArgumentParser(prog="agent-box serve")
    parser.add_argument("--ready-fd", type=int, help="detach, and report on this descriptor")
    pipe = parser.parse_args().ready_fd
    if pipe is not None and os.fork():
        return 0
    starter, home = Starter(pipe), Home()
    os.environ["AGENT_BOX_HOME"] = home.root
    os.chdir("/")
    # A client that runs as a background job ignores these signals. Workers must not inherit that.
    for number in (signal.SIGQUIT, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    try:
        claim(home)
        # structlog and shutil load these if they can, and they are never used here. That is 5 MB.
        for unused in ("rich", "bz2", "lzma"):
            sys.modules.setdefault(unused, None)  # type: ignore[arg-type]
        gc.disable()  # Loading makes no garbage, and looking for some takes a tenth of the start.
        from .daemon import serve

        gc.freeze()
        gc.enable()
        serve(home, starter.ready)
    except BoxError as error:
        from .rpc.systemd import turn_away

        starter.failed(error)
        turn_away(error)
        return EXIT_CODES.get(error.kind, 69)
    # An ordinary exit would wait, holding the lock, for a thread that hangs on a drive.
    os._exit(0)


if __name__ == "__main__":
    sys.exit(main())
