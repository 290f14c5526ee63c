"""Gives a sandbox its task's own home, /tmp and agent's folders. It blocks."""

import functools
import os
from dataclasses import replace
from typing import NamedTuple

from ..host.paths import within
from ..profiles import Profile
from ..profiles.layouts import LAYOUTS
from ..profiles.settings_copy import list_settings
from ..profiles.task_state import TaskState
from ..sandbox import Spec, can_overlay
from ..sandbox.spec import View
from ..settings.home import Home

# Both lie in the task's folder. They are apart, because a check gets only the first.
OWN_FOLDER, AGENT_FOLDER = "own", "agent"
ATTACHMENTS_FOLDER = "attachments"  # It lies there too, and only an agent gets to read it.


class TaskPlace(NamedTuple):
    task: int
    project: str | None  # None for a task that has a project to itself
    session: str = ""  # the conversation to go on with


_can_overlay = functools.lru_cache(maxsize=32)(can_overlay)


def in_task(
    home: Home, spec: Spec, profile: Profile | None, place: TaskPlace
) -> tuple[Spec, TaskState | None]:
    """This changes nothing on the host. The state must be made before the sandbox starts."""
    spec = replace(spec, own_folder=spec.own_folder or home.worker(place.task, OWN_FOLDER))
    if not profile:
        return spec, None
    if os.path.isdir(attachments := home.worker(place.task, ATTACHMENTS_FOLDER)):
        spec = replace(spec, own_ro=[*spec.own_ro, attachments])
    shown_at = {name: f"{spec.env['HOME']}/{path}" for name, path in profile.agent.state.items()}

    def inside(path: str) -> str:
        name, _, below = path.partition("/")
        return os.path.normpath(f"{shown_at[name]}/{below}")

    # A file with a stand-in for its key is copied so, and the key never enters the task's folder.
    files, texts = dict(spec.files), {}
    for path in spec.files:
        for name in shown_at:
            if within(plain := os.path.normpath(path), inside(name)):
                texts[name + plain.removeprefix(inside(name))] = files.pop(path)
    state = TaskState(
        profile,
        folder=home.worker(place.task, AGENT_FOLDER),
        task=place.task,
        project=place.project or spec.cwd,
        cwd=spec.cwd,
        session=place.session,
        settings=list_settings(profile),
        texts=texts,
    )
    views = {}
    for path in state.settings.large:
        source = f"{profile.directory}/{path}"
        if _can_overlay(profile.directory, home.root):
            views[inside(path)] = View(source, *state.layers(path))
        elif path not in LAYOUTS[profile.agent_type].unpacked:  # The agent must write to those.
            views[inside(path)] = View(source)
    mounts = {inside(path): folder for path, folder in state.mounts.items()}
    return replace(spec, state=mounts, views=views, files=files), state
