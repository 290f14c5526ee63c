"""From the parameters of `land`, or of `apply` to a branch, to a checked request. These block."""

from dataclasses import replace
from typing import cast

from agent_box.core import profiles
from agent_box.core.settings.home import Home
from agent_box.text.messages import landing as messages
from agent_box.text.messages import review
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import ExecParams, LandParams
from agent_box_protocol.objects import Task

from ..store.rows import TaskSettings
from ..workspace.logged import LoggedWorkspace
from . import values
from .checking import check_of, exec_request
from .commit_messages import default_message
from .request import LandingOrders, WorkerRequest


def land_request(
    home: Home, params: LandParams, task: Task, settings: TaskSettings
) -> WorkerRequest:
    message = params["message"] if "message" in params else default_message(home, task)
    if not message.strip() or "\0" in message:
        raise BoxError("invalid", messages.BAD_MESSAGE())
    if params.get("push") and params.get("pr"):
        raise BoxError("invalid", messages.PUSH_OR_PULL_REQUEST())
    keeps_own = "check" not in params or params.get("keep_check")
    own = check_of(home, task, settings) if keeps_own else None
    check = values.both_checks(own, params.get("check"))
    as_exec = cast(ExecParams, {**params, "check": check or "", "argv": ["land"]})
    request = exec_request(home, as_exec, task, _without_lost_profile(home, settings))
    if not request.workspace.destination:
        folder = request.workspace.folder or "-"
        raise BoxError("invalid", review.NO_FOLDER_TO_CHANGE(task=task["id"], folder=folder))
    if not isinstance(request.workspace, LoggedWorkspace):
        raise BoxError("invalid", review.NOTHING_TO_COMPARE(task=task["id"]))
    worker = task["worker"]
    report = worker["report"] if worker["agent_type"] != "command" else None
    orders = LandingOrders(
        message, params.get("onto"), params.get("push", False), params.get("pr", False), report
    )
    return replace(request, only_checks=True, landing=orders)


def _without_lost_profile(home: Home, settings: TaskSettings) -> TaskSettings:
    """Work can land after its agent's profile is gone, which only lends it a PATH."""
    try:
        if settings["profile"]:
            profiles.load(home, settings["profile"])
    except BoxError:
        return {**settings, "profile": None, "options": {**settings["options"], "gateway": False}}
    return settings
