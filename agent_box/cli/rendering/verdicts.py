"""A check's verdict in full: its command, the end of its output, and what made it `altered`."""

from __future__ import annotations

from agent_box.text import cli_tasks as words
from agent_box.text.display.results import check_label, check_verdict
from agent_box.text.results import ALTERED_FILES, STALE_AFTER, WITH_ORIGINALS

from .describe import VERDICT_STYLES, file_name, first_few
from .folding import CHECK_LINES, PASSED_CHECK_LINES, folded
from .output import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import Check

    Line = tuple[str, str | None]  # with its style

ALTERED_FILES_SHOWN = 20


def check_lines(check: Check, *, is_stale: bool = False) -> list[Line]:
    """`check failed: make test (exit code 2)`, and then more of its output if it failed."""
    kind = check_verdict(check)
    label = STALE_AFTER[kind]() if is_stale and kind in STALE_AFTER else check_label(check)
    line = words.CHECK_LINE(verdict=label, command=one_line(check["command"]))
    if check["exit_code"]:
        line = words.WITH_EXIT_CODE(text=line, code=check["exit_code"])
    tail = PASSED_CHECK_LINES if kind in ("passed", "altered") else CHECK_LINES
    style = VERDICT_STYLES.get("stale" if is_stale else kind, "yellow")
    return [(line, style), *_quoted(check["output"], tail)]


def altered_lines(check: Check | None, *, with_output: bool = True) -> list[Line]:
    """What a person needs to decide whether the task's changes to the tests are honest."""
    if not check or check_verdict(check) != "altered":
        return []
    names = first_few([one_line(file_name(it)) for it in check["altered"]], ALTERED_FILES_SHOWN)
    lines: list[Line] = [(ALTERED_FILES(), "yellow"), *((f"  {name}", None) for name in names)]
    if with_output and (output := _quoted(check["original_output"], CHECK_LINES)):
        lines += [(WITH_ORIGINALS(), "yellow"), *output]
    return lines


def _quoted(output: str | None, tail: int) -> list[Line]:
    return [(f"| {line}", "dim") for line in folded(output or "", head=0, tail=tail)[0]]
