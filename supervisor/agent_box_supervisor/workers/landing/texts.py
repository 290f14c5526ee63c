"""What a landing writes: a commit's message, a branch's name, and a pull request."""

import re

from agent_box_protocol.objects import Check

BRANCH_WORDS = 5
REPORT_BYTES = 50_000  # GitHub takes 65,536 characters, and Linux 128 KiB in one argument.

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def tidy(message: str) -> bytes:
    """As `git commit -m` stores it."""
    text = "\n".join(line.rstrip() for line in message.removeprefix("\ufeff").split("\n"))
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n").encode(errors="replace") + b"\n"


def branch_name(task: int, message: str, taken: list[str]) -> str:
    """For a pull request."""
    words = re.findall(r"[a-z0-9]{1,20}", message.partition("\n")[0].lower())[:BRANCH_WORDS]
    name = stem = "-".join(["agent-box", str(task), *words])
    number = 1
    while name in taken:
        name = f"{stem}-{(number := number + 1)}"
    return name


def pull_request_text(message: str, report: str | None, check: Check | None) -> str:
    """The report is the worker's, so it can mention nobody, close nothing and load no image."""
    parts = [message.partition("\n")[2].strip()]
    if report and report.strip():
        cut = report.strip().encode(errors="replace")[:REPORT_BYTES].decode(errors="ignore")
        parts += ["### Report", _as_text(cut)]
    parts.append("### Verdict")
    if not check:
        parts.append("Not checked: the task has no check.")
    else:
        parts += [
            f"**{check['verdict']}**, by this check of the commit:",
            _as_text(check["command"][:2000]),
        ]
    if check and check["verdict"] == "altered":
        parts.append("It passes only with the task's changes to these:")
        parts.append(_as_text("\n".join(check["altered"])[:5000]))
    return "\n\n".join(filter(None, parts)) + "\n"


def _as_text(text: str) -> str:
    text = _CONTROLS.sub("", text)
    fence = "`" * max(3, *(len(it) + 1 for it in re.findall(r"`*", text)))
    # GitLab obeys a line such as `/merge`, and its search for those knows only the usual fence.
    text = re.sub(r"^/", " /", text, flags=re.MULTILINE)
    return f"{fence}text\n{text}\n{fence}"
