"""The `search` of a list of tasks."""

from contextlib import suppress

import msgspec

from agent_box.core.settings.home import Home

from ..common.threads import in_thread
from ..events.entries import log_path
from ..store.searching import Search, search
from ..workers.context import Context


class _Event(msgspec.Struct):
    prompt: str = ""
    argv: list[str] = []


async def matching_tasks(context: Context, text: str) -> list[int]:
    found = await context.store.read(search, text)
    await in_thread(lambda: _add_prompts(context.home, found))
    return found.found()


def _add_prompts(home: Home, found: Search) -> None:
    """Only a worker's log has the whole of a prompt that its title cuts short."""
    for worker, (task, title) in found.titles.items():
        if found.matches(task) or not title.endswith("…"):
            continue
        with suppress(OSError, msgspec.DecodeError), open(log_path(home, worker), "rb") as log:
            event = msgspec.json.decode(log.readline(), type=_Event)
            found.add(task, [event.prompt, *event.argv])
