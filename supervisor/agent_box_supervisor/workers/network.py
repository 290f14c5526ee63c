"""One worker's network across its steps: the hosts that it admits, and what it has refused."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import anyio

from agent_box.core.launch import project_hosts
from agent_box.core.proxy.authority import Authority
from agent_box.core.proxy.namespace import NetworkJoiner
from agent_box.core.sandbox import Spec
from agent_box_protocol.messages import code_of
from agent_box_protocol.objects import Blocked

from ..process.proxy import RunningProxy, run_proxy
from ..requests import WorkerRequest
from ..store.rows import Findings
from . import blocked


class WorkerNetwork:
    def __init__(self, request: WorkerRequest, findings: Findings) -> None:
        self.net = request.options.get("net", "standard")
        self.project = request.hosts_project
        self.hosts: Sequence[str] = ()  # those of the latest step, with the project's
        self._home = request.home
        self._findings = findings
        self._own_hosts: Sequence[str] = ()
        # A set-up's proxy lasts as long as its servers. Each has its sandbox's own hosts, and all
        # that it admits now.
        self._proxies: dict[RunningProxy, tuple[Sequence[str], Sequence[str]]] = {}
        self._updating = anyio.Lock(fast_acquire=True)

    @asynccontextmanager
    async def for_step(
        self,
        init_pid: int,
        spec: Spec,
        authority: Authority,
        notify: Callable[[Any], object],
        joiner: NetworkJoiner | None,
    ) -> AsyncIterator[None]:
        """Run a step's proxy, with the project's hosts as they are now. Raises `BoxError`."""
        self._own_hosts = own = spec.allow_hosts
        self.hosts = hosts = self._wanted_hosts(own)
        spec = replace(spec, allow_hosts=hosts)
        async with run_proxy(init_pid, spec, authority, notify, joiner) as it:
            self._proxies[it] = own, hosts
            try:
                await self.follow_project()  # The list may have changed while the proxy started.
                yield
            finally:
                del self._proxies[it]

    async def follow_project(self) -> None:
        """Take over the project's list as it is now. Raises `BoxError` if it cannot be read."""
        async with self._updating:
            for proxy, (own, admitted) in list(self._proxies.items()):
                if (wanted := self._wanted_hosts(own)) != admitted:
                    await proxy.admit(wanted)
                    self.hosts = wanted
                    if proxy in self._proxies:
                        self._proxies[proxy] = own, wanted
            if known := self._findings.facts.get("blocked"):
                wanted = self._wanted_hosts(self._own_hosts)
                self._put_in_result(blocked.with_admitted(known, wanted))

    def note(self, item: Blocked) -> str | None:
        """Add `item` to the result, and return its own message. None if it is there already."""
        known = self._findings.facts.get("blocked") or []
        if item | {"admitted": False} in [it | {"admitted": False} for it in known]:
            return None
        if len(known) >= blocked.MAX_BLOCKED:
            return None
        self._put_in_result([*known, item])
        return blocked.describe([item], self.net, self.project)

    def how_to_admit(self, host: str) -> str:
        return blocked.how_to_admit([host], self.net, self.project)

    def _wanted_hosts(self, own: Sequence[str]) -> list[str]:
        return project_hosts.added_to(own, self.net, self._home, self.project)

    def _put_in_result(self, items: list[Blocked]) -> None:
        """One warning stands for all of them, and takes the place of the one before."""
        text, warnings = blocked.describe(items, self.net, self.project), self._findings.warnings
        warnings[:] = [*(it for it in warnings if not _is_same_kind(it, text)), text]
        self._findings.facts["blocked"] = items


def _is_same_kind(one: str, other: str) -> bool:
    first, second = code_of(one), code_of(other)
    return bool(first and second and first["code"] == second["code"])
