"""What a follow-up's agent is told of things that happened since its last turn.

Each note is derived from the task as it is when the follow-up is asked for, so nothing is queued,
and a follow-up that is refused loses none. The agent reads English, so these are no `Wording`s.
"""

from collections.abc import Callable

from agent_box_protocol.objects import HistoryEntry, Task

Note = Callable[[Task], str | None]


def since_last_turn(task: Task) -> list[HistoryEntry]:
    """The entries of the task's history that came after the start of its agent's latest worker."""
    history, latest = task["history"], task["worker"]["id"]
    starts = (
        n for n, it in enumerate(history) if (it["kind"], it["worker"]) == ("started", latest)
    )
    return history[next(starts, -1) + 1 :]


# In the order in which the agent reads them, after the user's own words.
NOTES: tuple[Note, ...] = ()


def notes_for(task: Task) -> list[str]:
    return [text for note in NOTES if (text := note(task))]
