"""The hosts that are admitted for a project, which its running workers take over at once."""

import anyio

from agent_box.core.host.paths import within
from agent_box.core.launch import project_hosts
from agent_box.text.messages import project_hosts as messages
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import HostsParams, HostsUpdateParams, ProjectHosts, UpdatedHosts

from ...common.threads import in_thread
from ...requests.checking import hosts_project
from ...requests.values import working_directory
from ...tasks import views
from ...workers.live_worker import LiveWorker
from ..server import Call

ANSWER_SECONDS = 8


async def listing(call: Call, params: HostsParams) -> ProjectHosts:
    project = await _project(call, params)
    hosts = await in_thread(lambda: project_hosts.read(call.context.home, project))
    return {"project": project, "hosts": hosts}


async def update(call: Call, params: HostsUpdateParams) -> UpdatedHosts:
    home, project = call.context.home, await _project(call, params)
    adding = project_hosts.as_listed(params.get("add", ()))
    removing = project_hosts.as_listed(params.get("remove", ()))
    # A client that hangs up must not leave a running worker with a host that the list has lost.
    with anyio.CancelScope(shield=True):
        async with call.context.locks.hold("hosts"):
            before = await in_thread(lambda: project_hosts.read(home, project))
            hosts = list(dict.fromkeys([*(it for it in before if it not in removing), *adding]))
            await in_thread(lambda: project_hosts.write(home, project, hosts))
        answer: UpdatedHosts = {
            "project": project,
            "hosts": hosts,
            "added": [it for it in hosts if it not in before],
            "removed": [it for it in before if it not in hosts],
            "workers": [],
            "warnings": [],
        }
        if unknown := [it for it in removing if it not in before]:
            answer["warnings"].append(messages.NOT_LISTED(hosts=unknown))
        for worker in call.pool.running():
            if worker.network.project == project:
                if warning := await _pass_on(worker):
                    answer["warnings"].append(warning)
                else:
                    answer["workers"].append(worker.id)
                call.context.feed.task_changed(worker.start.task)
    return answer


async def _pass_on(worker: LiveWorker) -> str | None:
    """Returns why the list does not hold for this worker, if it does not."""
    if (net := worker.network.net) == "host":
        return messages.WORKER_IS_UNRESTRICTED(id=worker.id)
    if net not in project_hosts.NETS:
        return messages.WORKER_HAS_OWN_LIST(id=worker.id, net=net)
    with anyio.move_on_after(ANSWER_SECONDS):
        await worker.network.follow_project()
        return None
    return messages.WORKER_DID_NOT_ANSWER(id=worker.id)


async def _project(call: Call, params: HostsParams) -> str:
    if ("id" in params) == ("project" in params):
        raise BoxError("invalid", messages.PROJECT_OR_TASK())
    if "id" in params:
        return await _project_of_task(call, params["id"])
    folder = await in_thread(lambda: working_directory(params["project"]))
    workers = call.context.home.workers
    # A task's own folder stands for the project that it was copied from.
    number = folder.removeprefix(f"{workers}/").partition("/")[0]
    if within(folder, workers) and number.isascii() and number.isdigit():
        return await _project_of_task(call, int(number))
    return await in_thread(lambda: project_hosts.project_at(folder))


async def _project_of_task(call: Call, worker_id: int) -> str:
    task, settings = await views.task(call.pool, worker_id)
    if project := await in_thread(lambda: hosts_project(settings)):
        return project
    raise BoxError("invalid", messages.SCRATCH_HAS_NO_PROJECT(task=task["id"]))
