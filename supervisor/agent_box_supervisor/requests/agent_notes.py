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


def rewound(task: Task) -> str | None:
    """Which of its turns the agent's files come from. An exec since then hides no rewind."""
    entries = [it["worker"] for it in since_last_turn(task) if it["kind"] == "rewound"]
    worker = task["rewound_to"] or (entries[-1] if entries else None)
    if not worker or worker >= task["worker"]["id"]:
        return None
    starts = (it for it in task["history"] if (it["kind"], it["worker"]) == ("started", worker))
    step = next((f'the step that began with "{it["detail"]}"' for it in starts), "an earlier step")
    return (
        f"The user has rewound the files and commits to how they were at the end of {step}. "
        "Whatever was changed after that is gone. Read a file again before you rely on your "
        "memory of it, and do not redo those changes unless you are asked to."
    )


def failed_check(task: Task) -> str | None:
    """What the latest check found, unless the user has since accepted the changed tests."""
    if not (check := task["check"]):
        return None
    if check["verdict"] == "failed":
        found = f"failed with exit code {check['exit_code']}"
        output = check["output"]
    elif check["verdict"] == "altered" and task["applied"] != "all":
        files = ", ".join(check["altered"])
        found = f"passed only with your changes to {files}. With those as they were, it failed"
        output = check["original_output"]
    else:
        return None
    since = " The files have changed since then." if task["verdict"] == "stale" else ""
    return (
        f"When the project's check last ran, it {found}.{since} The check is this command:\n\n"
        f"{check['command']}\n\nThe end of its output:\n\n{(output or '(none)').rstrip()}"
    )


# In the order in which the agent reads them, after the user's own words.
NOTES: tuple[Note, ...] = (
    rewound,
    failed_check,
)


def notes_for(task: Task) -> list[str]:
    return [text for note in NOTES if (text := note(task))]
