"""Pages of labelled facts: one task in full, and what a sandbox would allow."""

from __future__ import annotations

import shlex
from datetime import UTC, datetime

from agent_box.text import cli as words
from agent_box.text import cli_tasks, review
from agent_box.text.display.next_steps import next_steps
from agent_box.text.display.results import changes_label, has_failed, other_error
from agent_box.text.display.space import size
from agent_box.text.display.spending import limit_label
from agent_box.text.display.task_view import (
    WITHOUT_TERMINAL,
    closed_label,
    duration,
    history_line,
    review_offers,
    task_view,
)
from agent_box.text.landing import landed_lines
from agent_box.text.messages import for_terminal
from agent_box.text.results import REWOUND_TO, WHERE
from agent_box.text.tasks import UNKNOWN
from agent_box.text.usage import MODEL_LINE

from .describe import file_lines, first_few, headline, latest, quota, todo_lines
from .diffstat import diffstat_lines
from .messages import worded_at, worded_warnings
from .output import one_line, say, table, width
from .verdicts import altered_lines, check_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import (
        CloneExplanation,
        CopyExplanation,
        Explanation,
        Limits,
        ProfileInfo,
        Task,
        Worker,
    )

    Facts = dict[str, list[str]]


def print_task_details(worker: Worker, task: Task | None) -> None:
    """An interactive launch has no `task`."""
    say(*headline(worker))
    running = worker["state"] == "running"
    limits = limit_lines(worker["limits"], worker["timeout_ms"])
    doing = None if worker["report"] else latest(worker, beside_warnings=True)
    facts: Facts = {
        "check": _check(worker, task),
        "task": [task_line(task)] if task else [],
        "cwd": _lines(worker["cwd"]),
        "limits": [" · ".join(limits)] if limits else [],
        "quota": _models(worker),
        "latest": [one_line(doing)] if doing else [],
        "plan": todo_lines(worker["progress"]["todos"]),
        "error": _lines(for_terminal(other_error(worker) or "")) + _lines(limit_label(worker)),
        "warnings": _lines("\n".join(worded_warnings(worker))),
        "files": [] if running else _files(worker),
        "changes": _changes(task) if task and not running else [],
        "held": _lines(worded_at(task, "held")) if task and task["wait"] != "open" else [],
        "report": _lines(worker["report"]),
    }
    if worker["abridged"]:
        facts["report"].append(words.ABRIDGED(id=worker["id"]))
    if task:
        facts["history"] = [
            f"{local_time(entry['at'])}  {one_line(history_line(entry, for_terminal))}"
            for entry in task["history"]
        ]
        facts["next"] = ["".join(row) for row in table(None, offers(task))]
    print_facts(facts)
    if worker["follow_up"]:
        say(words.FOLLOW_UP_RUNNING(id=worker["follow_up"]), "yellow")


def print_explanation(explanation: Explanation, profile: ProfileInfo | None) -> None:
    stand_ins = _stand_ins(explanation, profile) if profile else {}
    if clone := explanation.get("clone"):
        stand_ins[clone["folder"]] = words.STAND_IN(
            path=clone["repository"], folder=clone["folder"]
        )
    if copy := explanation.get("private_copy"):
        stand_ins[copy["on_host"]] = words.COPY_AT(path=copy["folder"])
    print_facts(
        {
            "command": [shlex.join(explanation["argv"])],
            "cwd": [explanation["cwd"]],
            "copy": _copy_lines(copy) if copy else [],
            "clone": _clone_lines(clone) if clone else [],
            "write": [stand_ins.get(path, path) for path in explanation["write"]],
            "read": explanation["read"],
            "private": explanation["private"],
            "views": explanation["views"],
            "copies": explanation["copies"],
            "left_out": explanation["left_out"],
            "net": _network_lines(explanation),
            "gateway": _lines(explanation.get("gateway")),
            "env": [" ".join(explanation["env_names"])],
            "limits": limit_lines(explanation["limits"], explanation.get("timeout_ms")),
            "warnings": worded_warnings(explanation),
        }
    )


def _network_lines(explanation: Explanation) -> list[str]:
    net, hosts = explanation["net"], ", ".join(explanation["allow_hosts"])
    mode = words.NETS[net](hosts=hosts or "-") if net in words.NETS else net
    return [mode, words.ALSO_REACHES(hosts=hosts)] if hosts and net != "allow" else [mode]


def _copy_lines(copy: CopyExplanation) -> list[str]:
    secrets = words.COPY_WITH_SECRETS if copy["secrets"] else words.COPY_WITHOUT_SECRETS
    return [words.COPY_IS_APPLIED(), secrets()]


def _clone_lines(clone: CloneExplanation) -> list[str]:
    start = words.CLONE_WITH_CHANGES if clone["uncommitted"] else words.CLONE_AT
    included = [words.CLONE_INCLUDES(path=path) for path in clone["included"]]
    return [start(commit=clone["commit"][:12]), *included]


def _stand_ins(explanation: Explanation, profile: ProfileInfo) -> dict[str, str]:
    """Names the profile's folder behind each path, or `~/.claude` would read as the user's own."""
    from agent_box.core.agents import agent_of_profile

    return {
        (path := f"{home}/{inside}"): words.COPY_OF_PROFILE(
            path=path, folder=f"{profile['directory']}/{folder}"
        )
        for folder, inside in agent_of_profile(profile).state.items()
        for home in explanation["private"]
    }


def print_facts(facts: Facts) -> None:
    labels = {name: words.LABELS[name]() for name, lines in facts.items() if lines}
    wide = max(map(width, labels.values()), default=0) + 2
    for name, label in labels.items():
        for line in facts[name]:
            say(f"{label}{' ' * (wide - width(label))}{line}".rstrip())
            label = ""


def offers(task: Task) -> list[tuple[str, str]]:
    """What may be done next, as labels and the commands to type."""
    number = task["worker"]["id"]
    typed = {
        "stop": f"cancel {number}",
        "continue": f"continue {number}",
        "add": f'continue {number} "{words.TEXT()}"',
        "done": f"done {number}",
        "drop": f"drop {number}",
    }
    found = [(label, typed[action]) for action, label in task_view(task).offers.items()]
    if "add" in task_view(task).offers and "diff" in review_offers(task):
        found.insert(2, (cli_tasks.OFFERS["review"](), f"continue {number} --review"))
    reviewing = {verb: (review.OFFERS[verb](), f"{verb} {number}") for verb in review_offers(task)}
    if "apply" in reviewing and has_failed(task):
        reviewing["apply"] = (reviewing["apply"][0], f"apply {number} --force")
    likely = [step for step in next_steps(task) if step in ("check", "land")]
    found[:0] = [
        *reviewing.values(),
        *((cli_tasks.OFFERS[it](), f"{it} {number}") for it in likely),
    ]
    if task["wait"] == "open" and task["workspace"] in ("copy", "clone"):
        found.insert(0, (review.OFFERS["diff"](), f"diff {number}"))
    if task["wait"] != "open" and not task["pruned"]:
        more = {"exec": f"exec {number} -- {cli_tasks.COMMAND()}", "shell": f"shell {number}"}
        if task["workspace"] in ("copy", "clone"):
            more["preview"] = f"preview {number}"
            if task["worker"]["id"] != task["id"]:
                more["rewind"] = f"rewind {task['id']}"
        if task["state"] != "open":
            more["reopen"] = f"reopen {number}"
        elif task["worker"]["agent_type"] not in WITHOUT_TERMINAL:
            more["open"] = f"open {number}"
        at = len(found) - 2 if task["state"] == "open" else len(found)  # Done and Drop stay last.
        found[at:at] = [(cli_tasks.OFFERS[action](), command) for action, command in more.items()]
    return [(label, f"agent-box {command}") for label, command in found]


def task_line(task: Task) -> str:
    closed = words.TASK_CLOSED(outcome=closed_label(task["state"]))
    state = words.TASK_OPEN() if task["state"] == "open" else closed
    unread = [words.UNREAD()] if task["wait"] == "unseen" else []
    pruned = [review.PRUNED()] if task["pruned"] else []
    return " · ".join([f"#{task['id']} {one_line(task['title'])}", state, *unread, *pruned])


def limit_lines(limits: Limits | None, timeout_ms: int | None) -> list[str]:
    found = {"time": duration(timeout_ms)} if timeout_ms else {}
    if limits:
        memory, processes, tmp = limits["memory_bytes"], limits["processes"], limits["tmp_bytes"]
        none = words.UNLIMITED()
        found["memory"] = f"{size(memory)} ({limits['memory_by']})" if memory else none
        found["processes"] = f"{processes} ({limits['processes_by']})" if processes else none
        found["tmp"] = size(tmp) if tmp else none
    return [words.LIMITS[name](limit=limit) for name, limit in found.items()]


def local_time(at: str) -> str:
    return f"{datetime.fromisoformat(at).replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M:%S}"


def _check(worker: Worker, task: Task | None) -> list[str]:
    """The run that the task's verdict comes from, which may be a later worker's."""
    own = worker["check"]
    if worker["state"] == "running":
        return [one_line(own["command"])] if own else []
    if not (check := (task and task.get("check")) or own):
        return []
    lines = check_lines(check, is_stale=worker.get("verdict") == "stale") + altered_lines(check)
    return [text for text, _ in lines]


def _models(worker: Worker) -> list[str]:
    models = meter["models"] if (meter := worker["meter"]) else []
    return [one_line(f"{MODEL_LINE(**row)}: {quota(row)}") for row in models]


def _changes(task: Task) -> list[str]:
    """The changes of the whole task. `_files` lists those of one worker."""
    changes, where = task["changes"], WHERE.get(task["applied"] or "")
    rewound = [REWOUND_TO(id=task["rewound_to"])] if task.get("rewound_to") else []
    if not (changes and changes["files"]):
        return rewound
    return [
        " · ".join(filter(None, [changes_label(changes), where() if where else None, *rewound])),
        *landed_lines(task),
    ]


def _files(worker: Worker) -> list[str]:
    if (changes := worker["changes"]) and (changes["files"] or changes["ignored"]):
        return diffstat_lines(worker["diffstat"] or [], changes)
    if changes:
        return [words.NO_FILES()]
    if worker["files"] is None:
        return [UNKNOWN()]
    return first_few(file_lines(worker["files"]), 20) or [words.NO_FILES()]


def _lines(text: str | None) -> list[str]:
    return text.replace("\r\n", "\n").strip("\n").split("\n") if text else []
