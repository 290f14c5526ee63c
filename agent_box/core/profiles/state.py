"""The agent's own folders in a profile. Workers write there, so no link in them is followed."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from agent_box.text.messages.profiles import MORE_PROFILE_LINKS_BROKEN, PROFILE_LINK_BROKEN

from ..agents.hosts import read_plain_file
from ..settings.files import replace_file
from ..settings.home import storage_error
from .files import locked
from .profile import Profile

_SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64")
_MAX_ENTRIES = 1000  # looked at in one folder
_MAX_WARNINGS = 10
_MAX_CLAUDE_JSON_BYTES = 1 << 20


def prepare_state(profile: Profile, user_home: str) -> dict[str, str]:
    """Make the agent's folders, and map each path in the sandbox to the folder that appears there.

    Whole folders are bound, never single files, so that renames and lock directories work.
    """
    mounts = _mounts(profile, user_home)
    try:
        for folder in mounts.values():
            # `os.makedirs` would bring back a profile that was deleted a moment ago.
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, 0o700)
    except OSError as error:
        raise storage_error(profile.directory, error) from None
    if profile.agent_type == "cc":
        _adopt_claude_json(profile.directory)
    return mounts


def skip_claude_welcome(profile: Profile) -> None:
    """Claude Code's first-run screens quit if api.anthropic.com is out of reach, used or not.

    An unattended run writes `.claude.json` too, without ever passing those screens.
    """
    path = os.path.join(profile.directory, "dot-claude", ".claude.json")
    with locked(profile.directory):
        try:
            state = json.loads(read_plain_file(path, _MAX_CLAUDE_JSON_BYTES))
        except FileNotFoundError:
            state = {}
        except (OSError, ValueError, RecursionError):
            return  # Claude Code reports a broken file itself.
        if isinstance(state, dict) and "hasCompletedOnboarding" not in state:
            replace_file(path, json.dumps(state | {"hasCompletedOnboarding": True}).encode())


def broken_links(
    profile: Profile, user_home: str | None = None, visible: Sequence[str] = ()
) -> list[str]:
    """A warning for each link among the agent's settings that leads nowhere inside the sandbox.

    `visible` are the paths that this run adds to the profile's own `ro` and `rw`.
    """
    mounts = _mounts(profile, user_home or os.path.expanduser("~"))
    shared = [*_SYSTEM, *visible, *profile.options.get("ro", []), *profile.options.get("rw", [])]
    settings = {os.path.join(profile.directory, s) for s in profile.agent.settings}
    warnings: list[str] = []
    for inside, folder in mounts.items():
        for link, target in _links(folder, settings):
            seen_at = os.path.dirname(inside + link.removeprefix(folder))
            if not _exists_inside(os.path.normpath(os.path.join(seen_at, target)), mounts, shared):
                warnings.append(PROFILE_LINK_BROKEN(link=repr(link), target=repr(target)))
    warnings.sort()
    if len(warnings) > _MAX_WARNINGS:
        more = len(warnings) - _MAX_WARNINGS
        warnings[_MAX_WARNINGS:] = [
            MORE_PROFILE_LINKS_BROKEN(count=more, directory=profile.directory)
        ]
    return warnings


def _mounts(profile: Profile, user_home: str) -> dict[str, str]:
    return {
        os.path.join(user_home, inside): os.path.join(profile.directory, folder)
        for folder, inside in profile.agent.state.items()
    }


def _links(folder: str, settings: set[str]) -> Iterator[tuple[str, str]]:
    """The links directly in `folder` and in its folders of settings: never the conversations."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in islice(entries, _MAX_ENTRIES):
            if entry.is_symlink():
                yield entry.path, os.readlink(entry)
            elif entry.path in settings:
                yield from _links(entry.path, settings)


def _exists_inside(path: str, mounts: Mapping[str, str], shared: Sequence[str]) -> bool:
    for inside, folder in (*mounts.items(), *zip(shared, shared, strict=True)):
        if f"{path}/".startswith(f"{inside.rstrip('/')}/"):
            return os.path.lexists(os.path.join(folder, os.path.relpath(path, inside)))
    return False


def _adopt_claude_json(directory: str) -> None:
    """The earlier launcher kept `~/.claude.json` beside Claude's folder; it now lives inside."""
    old = os.path.join(directory, "dot-claude.json")
    new = os.path.join(directory, "dot-claude", ".claude.json")
    done = os.path.join(directory, ".claude-json-copied")
    if not os.path.isfile(old) or os.path.exists(done):
        return
    with locked(directory):
        with open(old, "rb") as file:
            content = file.read()
        # Claude Code calls an empty file corrupt.
        if content.strip() and not os.path.exists(done) and not os.path.lexists(new):
            replace_file(new, content)
        replace_file(done, b"")
