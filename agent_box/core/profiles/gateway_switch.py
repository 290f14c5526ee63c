"""What an edit does when it turns a profile's gateway on or off, or accepts an endpoint."""

from dataclasses import replace

from agent_box.text.messages.gateway import (
    ENDPOINTS_ACCEPTED,
    GATEWAY_ENDPOINT_SET,
    KEY_COPIES_FOUND,
    KEY_MOVED_BACK,
    KEY_MOVED_OUT,
    NO_ENDPOINT_TO_ACCEPT,
)
from agent_box_protocol.errors import BoxError

from ..settings.allowed_hosts import check_base_url
from ..settings.run_options import with_implied
from . import config_keys, endpoints, settings
from .profile import Profile
from .settings import ProfileSettings


def write_with_keys(old: Profile, new: ProfileSettings, *, accepts: bool) -> list[str]:
    """Save `new`, and move the key out of the agent's config or back. Returns notices."""
    profile = replace(old, env=new.env, endpoint=new.endpoint, command=new.command)
    notices: list[str] = []
    was_on, is_on = old.options.get("gateway"), with_implied(new.options).get("gateway")
    if accepts or is_on or was_on:
        # An endpoint that was only copied from the agent's config is dropped when the gateway is
        # turned off, or when the user accepts another.
        known, now = endpoints.accepted(profile, profile.env)
        was_copied = new.endpoint == known.url.rstrip("/") and new.endpoint == old.endpoint
        if was_copied and (accepts or not is_on) and (accepts or now.url == known.url):
            new, profile = replace(new, endpoint=None), replace(profile, endpoint=None)
    if accepts:
        known = now = endpoints.accept(profile)
        names = now.urls or now.hosts
        notices.append(ENDPOINTS_ACCEPTED(endpoints=names) if names else NO_ENDPOINT_TO_ACCEPT())
    if not is_on:
        files = config_keys.rewrite_config(profile, config_keys.markers(old.gateway_keys))
        notices += [KEY_MOVED_BACK(path=path) for path in files]
        # If no marker was found, the key could not go back, so it stays in `profile.toml`.
        settings.write(old.directory, replace(new, gateway_keys=()) if files else new)
        return notices
    try:
        routes = profile.agent.routes(profile.directory, profile.env)
    except BoxError as error:
        settings.write(old.directory, new)
        return [*notices, error.message]
    if now.url and not new.endpoint:
        endpoints.refuse_changes(profile, known, now)
        new = replace(new, endpoint=check_base_url(now.url))
        notices.append(GATEWAY_ENDPOINT_SET(url=new.endpoint))
    kept_keys = list(dict.fromkeys([*old.gateway_keys, *config_keys.keys_in_config(profile)]))
    settings.write(old.directory, replace(new, gateway_keys=kept_keys))
    moved = {key: marker for marker, key in config_keys.markers(kept_keys).items()}
    for path in config_keys.rewrite_config(profile, moved):
        notices.append(KEY_MOVED_OUT(path=path, file=settings.FILE_NAME))
    in_use = [key for route in routes for key in route.keys]
    real = [key for key in (*kept_keys, *in_use) if key not in moved.values()]
    if copies := config_keys.stray_copies(profile, real):
        notices.append(KEY_COPIES_FOUND(paths=copies[:5], directory=profile.directory))
    return notices
