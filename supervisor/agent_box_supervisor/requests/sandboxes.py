"""From a request to the sandbox that one of its steps will run in."""

from dataclasses import dataclass, field, replace

from agent_box.core.agents.base import Command
from agent_box.core.launch.compose import compose
from agent_box.core.launch.model_access import without_keys
from agent_box.core.launch.private_network import as_seen_inside
from agent_box.core.launch.task_home import TaskPlace, in_task
from agent_box.core.profiles import Profile
from agent_box.core.profiles.task_state import TaskState
from agent_box.core.proxy.authority import Authority
from agent_box.core.proxy.process import check_settings, is_needed
from agent_box.core.sandbox import Sandbox, Spec

from ..process.authorities import take_authority
from ..store.rows import project_of
from ..workspace.mounting import with_all_writable
from ..workspace.trash import starting_place
from .request import WorkerRequest
from .roots import refuse_outside


@dataclass(frozen=True)
class PlannedSandbox:
    spec: Spec  # with the user's own proxy settings, which the sandbox does not get
    sandbox: Sandbox
    warnings: list[str] = field(default_factory=list)
    authority: Authority | None = field(default=None, repr=False)  # if it has a proxy
    state: TaskState | None = None  # the agent's folders, to be made before it starts


def plan_sandbox(
    request: WorkerRequest, command: Command, profile: Profile | None, *, writes_all: bool = False
) -> PlannedSandbox:
    """Plan a sandbox, without starting or holding anything. It blocks.

    With a `profile`, the sandbox gets that profile's login and variables. With `writes_all`, it
    can write the whole of a task's copy, and not only the subfolder where the task works.
    """
    env = request.env
    if env and request.profile and not profile:
        env = without_keys(request.profile, env)
    composed = compose(
        request.home,
        request.config,
        command,
        cwd=request.settings["cwd"],
        profile=profile,
        options=request.options,
        client=request.client_env,
        # The check runs without the profile, but needs the agent's tools too.
        usual_path=request.profile.path if request.profile else None,
        env=env,
    )
    spec = request.workspace.shape(replace(composed, beside=request.workspace.shared_mounts))
    spec, state = _in_task(request, with_all_writable(spec) if writes_all else spec, profile)
    inside, authority = spec, None
    if is_needed(spec):
        check_settings(spec)
        authority = take_authority()
        inside = as_seen_inside(spec, authority.certificate)
    sandbox = Sandbox(inside)
    if request.roots is not None:
        folder = request.settings.get("repository") or sandbox.explain()["cwd"]
        refuse_outside(request.roots, folder)
    return PlannedSandbox(spec, sandbox, sandbox.warnings, authority, state)


def _in_task(
    request: WorkerRequest, spec: Spec, profile: Profile | None
) -> tuple[Spec, TaskState | None]:
    """A task with no number yet gets a folder that moves to its place when it has one."""
    if not (task := request.workspace.task) and not profile:
        return replace(spec, own_folder=starting_place(request.home), own_folder_is_new=True), None
    session = str((request.resume or {}).get("session", ""))
    place = TaskPlace(task or 0, project_of(request.settings), session)
    return in_task(request.home, spec, profile, place)
