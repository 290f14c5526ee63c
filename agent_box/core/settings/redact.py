"""The import path of `secrets.without_logins` that the supervisor's `workspace/` uses."""

from .secrets import without_logins

__all__ = ["without_logins"]
