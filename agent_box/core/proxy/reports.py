"""What the proxy tells the supervisor. Each report is one line of JSON, an object with one key.

`blocked`, `warning` and `stop` hold a message, as `{"text": …, "message": {"code", "args"}}`.
`tally` holds all that the worker has spent, `incomplete` says that a reply could not be counted,
and `limit` holds the Unix time at which a usage limit ends, or null once it has ended.
"""

import shlex
from collections.abc import Callable, Iterable
from typing import Literal

from agent_box.text.messages import Wording
from agent_box.text.messages import proxy as messages
from agent_box.text.messages.network import HOST_UNREACHABLE
from agent_box_protocol.messages import for_wire

from ..settings.allowed_hosts import Address, AllowList, Target
from .peer import Refusal, Unreachable

MAX_NOTICES = 100
MAX_WARNINGS = 10

_DO_NOT_FIGHT_IT = (
    "That is the user's own rule for this sandbox, and they have been told how to lift it. "
    "Do not look for a way around it. Go on without it, and say so in your report."
)

Report = Callable[[dict[str, object]], None]


def text_report(kind: Literal["blocked", "warning", "stop"], message: str) -> dict[str, object]:
    return {kind: for_wire({"text": message})}


class Notices:
    """Tells the user once of each thing that was refused, and words the refusal for the worker."""

    def __init__(self, report: Report, quiet_hosts: Iterable[str]) -> None:
        self._report = report
        self._quiet = AllowList(quiet_hosts)
        self._told: set[str] = set()
        self._warned: set[str] = set()

    def blocked(self, target: Target) -> Refusal:
        if not self._quiet.lists(target):
            self._tell(messages.HOST_BLOCKED, target, target)
        return Refusal(403, f"{target} is blocked. {_DO_NOT_FIGHT_IT}")

    def private_address(self, target: Target, address: Address) -> Refusal:
        self._tell(messages.PRIVATE_ADDRESS_BLOCKED, target, Target(address, target.port))
        text = f"{target} is blocked, as it has a local or private address."
        return Refusal(403, f"{text} {_DO_NOT_FIGHT_IT}")

    def upload(self, target: Target) -> Refusal:
        self._tell(messages.UPLOAD_BLOCKED, target, target)
        return Refusal(403, f"{target} is admitted for reading only. {_DO_NOT_FIGHT_IT}")

    def distrusted(self, target: Target) -> None:
        self._tell(messages.CERTIFICATE_NOT_ACCEPTED, target, target)

    def unreachable(self, failure: Unreachable) -> None:
        if not self._quiet.lists(failure.target):
            self.warn(HOST_UNREACHABLE(target=str(failure.target), reason=failure.reason))

    def warn(self, text: str) -> None:
        if text not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(text)
            self._report(text_report("warning", text))

    def _tell(self, wording: Wording, target: Target, to_admit: Target) -> None:
        is_web_name = isinstance(to_admit.host, str) and to_admit.port in (80, 443)
        pattern = str(to_admit.host if is_web_name else to_admit)
        text = wording(target=str(target), pattern=pattern, quoted=shlex.quote(pattern))
        if text not in self._told and len(self._told) < MAX_NOTICES:
            self._told.add(text)
            self._report(text_report("blocked", text))
            if len(self._told) == MAX_NOTICES:
                enough = messages.TOO_MANY_HOSTS_BLOCKED(count=MAX_NOTICES)
                self._report(text_report("blocked", enough))
