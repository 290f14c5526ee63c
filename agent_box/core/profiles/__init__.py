"""Profiles: an agent's own state and login, with variables and default run options.

A profile is its folder, `profiles/<name>/`. Everything here blocks and raises `BoxError`.
"""

from .manage import create, delete, editable_file, update
from .profile import Profile, load
from .report import list_profiles, show
from .state import broken_links, prepare_state, skip_claude_welcome

__all__ = [
    "Profile",
    "broken_links",
    "create",
    "delete",
    "editable_file",
    "list_profiles",
    "load",
    "prepare_state",
    "show",
    "skip_claude_welcome",
    "update",
]
