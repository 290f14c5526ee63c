"""What one worker's network has refused, once each, and the words for it. No I/O.

The worker chose these names, so each is checked again here, and quoted for a shell.
"""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate

from agent_box.core.launch import project_hosts
from agent_box.core.settings.allowed_hosts import AllowList, Target, parse_authority
from agent_box.text.messages import blocked as messages
from agent_box.text.messages import proxy
from agent_box_protocol.messages import code_of
from agent_box_protocol.objects import Blocked, BlockedReason

MAX_BLOCKED = 100
MAX_NAMED_CHARS = 1200

_REASONS: dict[str, BlockedReason] = {
    proxy.HOST_BLOCKED.code: "host",
    proxy.PRIVATE_ADDRESS_BLOCKED.code: "private_address",
    proxy.UPLOAD_BLOCKED.code: "upload",
    proxy.CERTIFICATE_NOT_ACCEPTED.code: "certificate",
}
_WORDINGS = {
    "host": messages.HOSTS,
    "private_address": messages.PRIVATE_ADDRESSES,
    "upload": messages.UPLOADS,
    "certificate": messages.CERTIFICATES,
}


def from_report(text: str) -> Blocked | None:
    """None for a report that admitting a host would not answer."""
    if (coded := code_of(text)) and (reason := _REASONS.get(coded["code"])):
        target, host = coded["args"]["target"], coded["args"]["pattern"]
        with suppress(ValueError):
            parse_authority(target), parse_authority(host)
            return {"target": target, "host": host, "reason": reason, "admitted": False}
    return None


def with_admitted(blocked: Iterable[Blocked], hosts: Iterable[str]) -> list[Blocked]:
    """`blocked`, where `admitted` says whether `hosts` would let each pass."""
    listed = AllowList(hosts)

    def passes(item: Blocked) -> bool:
        port = parse_authority(item["target"])[1] or 0
        return listed.lists(Target(parse_authority(item["host"])[0], port))

    return [{**it, "admitted": passes(it)} for it in blocked]


def describe(blocked: Sequence[Blocked], net: str, project: str | None) -> str:
    """One message for all of `blocked`, which ends with the one way to admit it."""
    sizes = accumulate(len(it["target"]) + len(it["host"]) for it in blocked)
    named = [it for it, size in zip(blocked, sizes, strict=True) if size <= 2 * MAX_NAMED_CHARS]
    sentences: list[str] = [
        wording(targets=targets)
        for reason, wording in _WORDINGS.items()
        if (targets := [it["target"] for it in named if it["reason"] == reason])
    ]
    if len(named) < len(blocked):
        sentences.append(messages.MORE(count=len(blocked) - len(named)))
    if admitted := list(dict.fromkeys(it["host"] for it in named if it["admitted"])):
        sentences.append(messages.ADMITTED_SINCE(hosts=admitted))
    if wanted := list(dict.fromkeys(it["host"] for it in named if not it["admitted"])):
        sentences.append(how_to_admit(wanted, net, project))
    return messages.RESULT(sentences=sentences)


def how_to_admit(hosts: Sequence[str], net: str, project: str | None) -> str:
    """A name may begin with a dash, and must never be read as a flag."""
    if project and net in project_hosts.NETS:
        words = ["--", *hosts] if any(it.startswith("-") for it in hosts) else hosts
        return messages.ADMIT_FOR_PROJECT(project=project, hosts=hosts, words=shlex.join(words))
    flags = ["--net", "allow"] if net == "none" else []
    for host in hosts:
        flags += [f"--allow-host={host}"] if host.startswith("-") else ["--allow-host", host]
    return messages.ADMIT_FOR_WORKER(hosts=hosts, flags=shlex.join(flags))
