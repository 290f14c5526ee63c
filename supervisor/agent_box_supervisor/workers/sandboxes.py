"""From an order to the sandbox that will carry it out. These functions block."""

import os
import tempfile
from dataclasses import dataclass, replace

from agent_box import network, profiles
from agent_box.agents import agent_for
from agent_box.agents.base import Command, Conversation, Job
from agent_box.launch.compose import compose, user_home
from agent_box.sandbox import Sandbox, Spec
from agent_box.settings.home import storage_error
from agent_box_protocol.objects import Explanation

from .request import Order


@dataclass(frozen=True)
class Box:
    spec: Spec  # with the user's own proxy settings, which the sandbox does not get
    sandbox: Sandbox
    conversation: Conversation | None
    warnings: list[str]


def build_box(order: Order) -> Box:
    """Call once the order has its final directory. Nothing is started or held."""
    client, setup = order.params.get("client_env", {}), order.setup
    options = setup["options"]
    command, conversation, warnings = Command(order.argv or []), None, []
    if order.prompt and order.profile:
        agent = agent_for(order.profile.agent_type)
        job = Job(
            prompt=order.prompt,
            cwd=setup["cwd"],
            profile=order.profile.name,
            model=options.get("model"),
            agent_args=options.get("agent_args", ()),
            resume=order.resume,
        )
        command, conversation = agent.headless(job, user_home(client)), agent.conversation(job)
        visible = [setup["cwd"], *options.get("ro", []), *options.get("rw", [])]
        warnings = profiles.broken_links(order.profile, user_home(client), visible)
    spec = inside = compose(
        order.home,
        order.config,
        command,
        cwd=setup["cwd"],
        profile=order.profile,
        options=options,
        client=client,
        env=order.params.get("env", {}),
        own_cwd=setup.get("own_cwd", False),
    )
    if conversation and spec.net == "none":
        warnings.append("With --net none the agent cannot reach its model. --net allow admits it.")
    if spec.net == "allow":
        network.check_settings(spec.allow_hosts, spec.env)
        inside = replace(spec, env=network.proxy_env(spec.env))
    return Box(spec, Sandbox(inside), conversation, warnings)


def explain(order: Order) -> Explanation:
    """A folder that the worker does not have yet is shown with `ID` for its number."""
    if not (order.scratch or order.worktree):
        return _explain_built(order)
    try:
        os.makedirs(order.home.workers, 0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=order.home.workers, prefix=".explain-") as stand_in:
            order.setup["cwd"], order.setup["own_cwd"] = stand_in, True
            found = _explain_built(order)
    except OSError as error:
        raise storage_error(order.home.workers, error) from None
    work = os.path.join(order.home.workers, "ID", "work")
    found["cwd"] = work
    found["write"] = [work if path == stand_in else path for path in found["write"]]
    found["argv"] = [word.replace(stand_in, work) for word in found["argv"]]
    return found


def _explain_built(order: Order) -> Explanation:
    return build_box(order).sandbox.explain() | {"timeout_ms": order.timeout_ms}
