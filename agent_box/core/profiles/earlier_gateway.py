"""Converts the conversations that saved the address of an earlier release's gateway.

That gateway had a port of its own. Only Hermes keeps a base URL in each conversation, and without
one it goes by its config again.
"""

import os
import sqlite3
from contextlib import closing, suppress
from itertools import count

from .profile import Profile

_OLD_URL = "http://127.0.0.1:6[1-5][0-9][0-9][0-9]*"
_FORGET = """
UPDATE sessions SET billing_provider = NULL, billing_base_url = NULL,
    model_config = json_remove(model_config, '$.provider', '$.base_url', '$.api_mode')
WHERE json_valid(model_config)
    AND coalesce(json_extract(model_config, '$.base_url'), billing_base_url) GLOB ?
"""
_STEPS, _MAX_ROUNDS = 100_000, 1000


def forget_gateway_urls(profile: Profile) -> None:
    """A worker wrote the database, so no link is followed and its triggers cannot run for long."""
    path = os.path.join(profile.directory, "dot-hermes/state.db")
    if profile.agent_type != "hermes" or os.path.islink(path) or not os.path.isfile(path):
        return
    rounds = count()
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as db, db:
        db.set_progress_handler(lambda: next(rounds) > _MAX_ROUNDS, _STEPS)
        db.execute("PRAGMA trusted_schema = OFF")
        db.execute(_FORGET, [_OLD_URL])
