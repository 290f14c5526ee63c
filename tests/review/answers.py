"""The parts of the supervisor's answers that these tests compare."""


def changed(box, task=1, **params):
    """The paths in a task's diff."""
    return [file["path"] for file in box.call("task.changes", id=task, **params)["files"]]


def hold(holder):
    """The name of the reason for which a worker or a task is held, or None."""
    return holder["held"] and holder["held_message"]["code"].removeprefix("holds.")


def warned(answer):
    """The codes of an answer's warnings."""
    return [it["code"] for it in answer.get("warning_messages", []) if it]
