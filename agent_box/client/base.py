"""What both clients share: their settings, their links, and how a request is put together."""

from __future__ import annotations

import os
import sys
import time

from ..core.settings.home import Home
from .exchange import Exchange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, Self

    from agent_box_protocol.methods import Start, StartParams
    from agent_box_protocol.objects import Comment
    from agent_box_protocol.options import FirstOptions, FollowUpOptions

    from .upgrade import OtherBuild
    from .via import Relay

    Link = socket | Relay

    class RunOptions(StartParams, FirstOptions, total=False):
        argv: list[str]
        profile: str

    class LandOptions(StartParams, total=False):
        onto: str
        push: bool
        pr: bool

    class ContinueOptions(StartParams, FollowUpOptions, total=False):
        comments: list[Comment]


RECEIVE_BYTES = 256 * 1024
# Before it starts work, a client checks the build again, unless it did so this recently.
RECHECK_BUILD_SECONDS = 1.0
STARTS_WORK = {
    *("task.check", "task.continue", "task.exec", "task.land"),
    *("worker.run", "worker.run_each"),
}
# A task's history records who asked for each of these.
SENT_WITH_BY = {
    *("supervisor.shutdown", "task.apply", "task.close", "task.reopen", "task.undo"),
    *("batch.end", "task.rewind", "task.shell", "worker.cancel"),
}


class BaseClient:
    def __init__(
        self,
        *,
        via: str | Sequence[str] | None = None,
        home: str | os.PathLike[str] | None = None,
        start: Start = "always",
        by: str = "python",
        patience: float = 10.0,
        on_link: Callable[[str | None], None] | None = None,
    ) -> None:
        """Nothing is opened until the first request.

        via: a relay command, such as `"ssh box agent-box relay"`. Without `home`, the default
            is `$AGENT_BOX_VIA`; on Windows, WSL.
        home: the supervisor's folder. The default is `$AGENT_BOX_HOME`, else `~/.agent-box`.
        start: whether to start a supervisor if none runs: `always`, `after_crash` or `never`.
            Once a client has been linked, only new work undoes a deliberate shutdown.
        by: who asks, for a task's history.
        patience: seconds of silence before asking for a sign of life, and again before taking
            the link for lost.
        on_link: called with the cause when a link is lost, and with None when it is back.
        """
        self.on_link = on_link
        self.other_build: OtherBuild | None = None  # as the newest link found the supervisor
        self._via = via or (None if home else os.environ.get("AGENT_BOX_VIA")) or None
        self._remote = bool(self._via) or sys.platform == "win32"
        self._home = None if home is None else os.fspath(home)
        self._start = start
        self._by = by
        self._patience = patience
        self._idle: list[Link] = []
        self._has_linked = False
        self._recheck_build_at = 0.0

    def close(self) -> None:
        """Close the idle links. Workers go on running."""
        while link := self._take_idle():
            link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take_idle(self) -> Link | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _open(self, start: Start) -> Link:
        """Open a new link. This blocks, so the asynchronous client calls it in a thread."""
        if self._remote:
            from .via import Relay

            relay = Relay(self._via, start)
            self.other_build = relay.other_build
            return relay
        from . import local

        link, self.other_build = local.connect(Home(self._home), start)
        self._recheck_build_at = time.monotonic() + RECHECK_BUILD_SECONDS
        return link

    def _begin(self, exchange: Exchange) -> None:
        """Raises `BoxError` if the request would start work on an outdated supervisor."""
        if exchange.method in STARTS_WORK and self.other_build and not self.other_build.takes_work:
            raise self.other_build.refusal_of_work()
        exchange.begin()

    def _release(self, link: Link, exchange: Exchange) -> None:
        """Keep the link for the next request, or close it, which withdraws an open request."""
        self._has_linked = True
        if exchange.link_is_idle:
            self._idle.append(link)
        else:
            link.close()

    def _path(self, path: str | os.PathLike[str]) -> str:
        """`path` as the supervisor knows it. Through a relay, this may block to open a link."""
        if not self._remote:
            return os.path.abspath(_from_windows(os.fspath(path)))
        link: Any = self._take_idle() or self._open(self._start)
        self._idle.append(link)
        return str(link.path(os.fspath(path)))

    def _exchange(self, method: str, params: Mapping[str, Any]) -> Exchange:
        given = {name: value for name, value in params.items() if value is not None}
        start = "after_crash" if self._has_linked and self._start == "always" else self._start
        if method in STARTS_WORK and not self._remote and time.monotonic() > self._recheck_build_at:
            self.close()  # A new link notices an upgrade since the idle ones were opened.
        if method in ("task.land", "task.landing_plan") or (
            method == "task.apply" and "branch" in given
        ):
            given = {"client_env": self._env(is_whole=not self._remote)} | given
        if method in STARTS_WORK or method == "worker.explain":
            start = "never" if "batch_key" in given else self._start  # A shutdown ends a batch.
            env = self._env()
            given = {"key": os.urandom(16).hex(), "by": self._by, "client_env": env} | given
        elif method in SENT_WITH_BY:
            given = {"by": self._by} | given
        if method in ("task.apply", "task.preview", "task.shell"):
            given = {"client_env": self._env()} | given
        return Exchange(method, given, start, self._link_changed)

    def _env(self, *, is_whole: bool = False) -> dict[str, str]:
        from ..core.settings.client_env import own_env, whole_env

        env = whole_env() if is_whole else own_env()
        # This machine's PATH, HOME, proxies and certificates mean nothing on another.
        shared = ("LANG", "LC_", "TZ") if self._remote else ("",)
        return {name: env[name] for name in env if name.startswith(shared)}

    def _link_changed(self, trouble: str | None) -> None:
        if trouble:
            self.close()  # Whatever broke one link has broken the idle ones too.
        if self.on_link:
            self.on_link(trouble)

    def _start_params(self, **params: Any) -> dict[str, Any]:
        """`params` with every path as the supervisor knows it. Blocks as `_path` does."""
        from ..core.settings.option_kinds import PATHS
        from ..core.settings.run_options import TABLE

        for option in TABLE:
            if option.kind is PATHS and option.name in params:
                params[option.name] = [self._path(path) for path in params[option.name]]
        if params.get("cwd") or ("cwd" in params and not params.get("scratch")):
            params["cwd"] = self._path(params["cwd"] or ".")
        return params


def _from_windows(path: str) -> str:
    """Inside WSL, a path such as `C:\\shot.png` that was pasted from Windows means that file."""
    if path.startswith("\\\\") or (path[:1].isalpha() and path[1:3] in (":\\", ":/")):
        from ..core.windows.guest import from_windows

        return from_windows(path)
    return path
