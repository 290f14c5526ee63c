"""Keeping a worker inside the folders that its request allows.

A client cannot do this alone: between its own test and the start, another worker could swap a
folder for a symlink. So the test is made on the very path that a sandbox is about to mount, and
`Sandbox.admit` then confirms that this is what was mounted.
"""

from collections.abc import Sequence

from agent_box.core.host.paths import within_any
from agent_box.text.messages import Wording, starting
from agent_box_protocol.errors import BoxError


def refuse_outside(
    roots: Sequence[str] | None, real_path: str, refusal: Wording = starting.DIRECTORY_OUTSIDE_ROOTS
) -> None:
    """Raises `BoxError` if `real_path` lies in none of `roots`. None allows every path."""
    if roots is not None and not within_any(real_path, roots):
        raise BoxError("invalid", refusal(roots=_named(roots)), reason="outside_roots")


def _named(roots: Sequence[str]) -> str:
    if len(roots) > 1:
        return starting.ONE_OF_THE_ROOTS(others=roots[:-1], last=roots[-1])
    return roots[0] if roots else starting.ANY_ALLOWED_FOLDER()
