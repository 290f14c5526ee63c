"""The user's branches that got a task's commits, or lost them."""

from __future__ import annotations

from agent_box.text import review as words

from .describe import file_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.methods import Applied, MovedBranch, Rewound, Undone

COMMIT_CHARS = 12


def moved_lines(answer: Applied | Undone | Rewound) -> list[str]:
    """A supervisor of an older version moves no branch, and does not say so."""
    return [_moved_line(move) for move in answer.get("moved", [])]


def _moved_line(move: MovedBranch) -> str:
    named = words.BRANCH if move["repository"] == "." else words.BRANCH_IN
    branch = named(branch=move["branch"], repository=file_name(move["repository"]))
    old, new = (move["old"] or "")[:COMMIT_CHARS], (move["new"] or "")[:COMMIT_CHARS]
    how = "moved" if old and new else "made" if new else "removed"
    return words.MOVES[how](branch=branch, old=old, new=new)
