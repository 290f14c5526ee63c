"""Keeping a worker inside the folders that its request allows.

A client cannot do this alone: between its own test and the start, another worker could swap a
folder for a symlink. So the test is made on the very path that a sandbox is about to mount, and
`Sandbox.admit` then confirms that this is what was mounted.
"""

from agent_box.core.host.paths import within_any
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import StartParams


def refuse_outside(params: StartParams, real_path: str, what: str = "working directory") -> None:
    """Raises `BoxError` if the request has `roots`, and `real_path` lies in none of them."""
    if "roots" in params and not within_any(real_path, params["roots"]):
        # The path is left out, since the asker may not know what lies outside.
        roots = " or ".join(params["roots"]) or "any allowed folder"
        message = f"The {what} is not inside {roots}."
        raise BoxError("invalid", message, reason="outside_roots")
