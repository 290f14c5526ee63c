"""The supervisor and its service, as they are now."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_box import __version__
from agent_box.client import Client
from agent_box.core.settings.home import Home
from agent_box.core.settings.installation import read_build
from agent_box.core.windows.guest import inside_wsl
from agent_box.text import setup as words
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError

from .finding import Finding

if TYPE_CHECKING:
    from ..service import Status


def check_supervisor(client: Client) -> Finding:
    try:
        hello = client.call("hello")
    except BoxError as error:
        if error.data.get("running") is False:
            return Finding("supervisor", "info", words.SUPERVISOR_ABSENT(client=__version__))
        return Finding(
            "supervisor", "fail", words.SUPERVISOR_UNREACHABLE(), for_terminal(error.message)
        )
    detail = words.SUPERVISOR_RUNNING(client=__version__, **hello)
    if hello["version"] != __version__:
        return Finding("supervisor", "warn", detail, words.SAME_VERSION_FIX())
    if hello["build"] != (build := read_build()):
        fix = words.SAME_BUILD_FIX(theirs=hello["build"], ours=build)
        return Finding("supervisor", "warn", detail, fix)
    return Finding("supervisor", "ok", detail)


def judge_service(found: Status, home: Home) -> Finding:
    install = words.INSTALL_FIX()
    if not found["systemd"]:
        return Finding("service", "info", words.NO_SYSTEMD())
    if not found["installed"]:
        return Finding("service", "info", words.SERVICE_ABSENT(), install)
    if found["home"] != home.root:
        return Finding("service", "warn", words.SERVICE_ELSEWHERE(home=found["home"]), install)
    if not (found["listening"] and found["enabled"]):
        return Finding("service", "warn", words.SERVICE_OFF(), install)
    detail = words.SERVICE_RUNNING(pid=found["pid"]) if found["pid"] else words.SERVICE_WAITING()
    # WSL keeps a login session open for as long as the distribution runs.
    if not (found["linger"] or inside_wsl()):
        return Finding("service", "warn", detail, words.LINGER_FIX())
    return Finding("service", "ok", detail)
