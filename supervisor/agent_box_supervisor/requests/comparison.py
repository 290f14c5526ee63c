"""Splits a request that names several profiles into one ordinary `run` for each of them."""

import hashlib
from typing import Any

from agent_box.text.messages import starting
from agent_box_protocol.errors import BoxError
from agent_box_protocol.methods import RunEachParams, RunParams

MAX_PROFILES = 64


def run_for_each_profile(params: RunEachParams) -> list[RunParams]:
    """Raises `BoxError` unless each run would be an agent's, in a folder of its own."""
    shared: Any = dict(params)
    names = shared.pop("profiles")
    if not 0 < len(names) <= MAX_PROFILES or "profile" in params:
        raise BoxError("invalid", starting.PROFILE_COUNT_TO_COMPARE(most=MAX_PROFILES))
    if "argv" in params:
        raise BoxError("invalid", starting.COMPARING_NEEDS_PROMPT())
    if not (params.get("worktree") or params.get("scratch")):
        raise BoxError("invalid", starting.COMPARING_NEEDS_OWN_FOLDERS())
    runs: list[RunParams] = [shared | {"profile": name} for name in names]
    if "key" in params:
        # A key names one worker, so each run gets its own, which a repeated request gets again.
        for place, run in enumerate(runs):
            run["key"] = hashlib.sha256(f"{place}:{params['key']}".encode()).hexdigest()
    return runs
