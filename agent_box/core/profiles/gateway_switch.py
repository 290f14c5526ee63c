"""What an edit does when it turns a profile's gateway on or off, or accepts an endpoint."""

from dataclasses import replace

from agent_box_protocol.errors import BoxError

from ..settings.run_options import with_implied
from . import endpoints, held_keys, settings
from .profile import Profile
from .settings import Settings


def write_with_keys(old: Profile, new: Settings, *, accepts: bool) -> list[str]:
    """Write `new`, and move the key to where its gateway setting wants it. Returns what to tell."""
    profile, told = replace(old, env=new.env, endpoint=new.endpoint, command=new.command), []
    was_on, is_on = old.options.get("gateway"), with_implied(new.options).get("gateway")
    if accepts or is_on or was_on:
        # An endpoint that was only noted from the agent's config goes when the gateway does.
        known, now = endpoints.accepted(profile, profile.env)
        is_noted = new.endpoint == known.url.rstrip("/") and new.endpoint == old.endpoint
        if is_noted and (accepts or not is_on) and (accepts or now.url == known.url):
            new, profile = replace(new, endpoint=None), replace(profile, endpoint=None)
    if accepts:
        known = now = endpoints.accept(profile)
        told.append(
            f"Accepted: {', '.join([now.url] if now.url else now.hosts) or 'no other host'}."
        )
    if not is_on:
        files = held_keys.rewrite_config(profile, held_keys.markers(old.held_keys))
        told += [f"The key is back in {path}." for path in files]
        # A key whose marker is gone has no place to go back to, and must not be lost.
        settings.write(old.directory, replace(new, held_keys=()) if files else new)
        return told
    try:
        route = profile.agent.route(profile.directory, profile.env)
    except BoxError as error:
        settings.write(old.directory, new)
        return [*told, error.message]
    if now.url and not new.endpoint:
        new = replace(new, endpoint=endpoints.upstream_of(profile, route, known, now))
        told.append(f"The gateway sends requests to {new.endpoint}.")
    held = list(dict.fromkeys([*old.held_keys, *held_keys.keys_in_config(profile)]))
    settings.write(old.directory, replace(new, held_keys=held))
    moved = {key: marker for marker, key in held_keys.markers(held).items()}
    for path in held_keys.rewrite_config(profile, moved):
        told.append(f"The key in {path} was moved to {settings.FILE_NAME}, which no worker sees.")
    real = [key for key in (*held, *route.keys) if key not in moved.values()]
    if copies := held_keys.stray_copies(profile, real):
        told.append(
            f"The agent has written the key down in {', '.join(copies[:5])}, where a worker can "
            f"read it. Remove such files from {profile.directory}, or use a new key."
        )
    return told
