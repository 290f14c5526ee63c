"""What a task would take from its project, for a form that shows it before the start."""

import os

from agent_box_protocol.methods import ProjectInfo, ProjectParams

from ...common.threads import in_thread
from ...requests import project_file
from ...requests.usual_check import usual_check
from ...requests.values import working_directory
from ..server import Call


async def show(call: Call, params: ProjectParams) -> ProjectInfo:
    return await in_thread(lambda: _describe(working_directory(params["project"])))


def _describe(folder: str) -> ProjectInfo:
    top = project_file.project_top(folder)
    commands = project_file.read(top)
    return {
        "is_repository": os.path.lexists(f"{top}/.git"),
        "setup": commands.setup,
        "check": commands.check,
        "suggested_check": usual_check(folder) if commands.check is None else None,
    }
