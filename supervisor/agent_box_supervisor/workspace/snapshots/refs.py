"""What a worker did to branches and tags, which no snapshot of files shows."""

import shlex
from collections.abc import Iterator

from .entries import GitState, shown
from .ledger import Ledger
from .repository import RepositoryReader

MAX_NAMED = 10
STASH = b"refs/stash"
WRECKED = (
    "Git can no longer read the repository. A snapshot holds files, and not `.git`: "
    "commits, branches and stashes that were only there cannot be brought back."
)


def note_refs(ledger: Ledger, now: GitState, git: RepositoryReader, *, clone: bool) -> list[str]:
    """Add the last worker's moves to `ledger`, and return the warnings about them."""
    before = ledger.git_at_start
    if before.refs is None:
        return []
    ledger.git_is_wrecked = now.refs is None
    if now.refs is None:
        return [] if clone else [WRECKED]
    old, new = before.refs, now.refs
    ledger.last_head, ledger.last_branch = now.head, now.branch
    changed = sorted(ref for ref in old.keys() | new.keys() if old.get(ref) != new.get(ref))
    tips = {ref: new[ref] for ref in (*changed, *ledger.side_refs) if ref in new}
    asked = {(old[ref], new[ref]) for ref in changed if ref in old and ref in new}
    related = git.ancestors(asked | {(tip, now.head) for tip in tips.values() if tip != now.head})
    ledger.side_refs = {
        ref: tip
        for ref, tip in tips.items()
        if tip != now.head
        and (tip, now.head) not in related
        and not ref.startswith(b"refs/tags/")
        and (ref in ledger.side_refs or tip not in old.values())
    }

    warnings = []
    made = {new[ref]: ref for ref in changed if ref not in old}
    for ref in changed:
        if ref in old and ref != STASH:
            ledger.moved_refs.setdefault(ref, old[ref])
            if ledger.moved_refs[ref] == new.get(ref):
                del ledger.moved_refs[ref]
            forward = (old[ref], new.get(ref)) in related
            if not (clone and forward):
                warnings.append(_describe(ref, old[ref], new.get(ref), made, forward))
        elif ref == STASH and ref in old and ref not in new:
            warnings.append(f"The stash was dropped. It was at {old[ref][:12]}.")
        if ref in ledger.side_refs:
            where = "the stash" if ref == STASH else f"the {_name(ref)}, which is not checked out"
            warnings.append(
                f"Work was left on {where} ({new[ref][:12]}). It is not among the changed files."
            )
    if now.branch != before.branch and before.branch in new and not clone:
        to = f"the {_name(now.branch)}" if now.branch else f"the commit {now.head[:12]}"
        warnings.append(f"The checkout was switched from the {_name(before.branch)} to {to}.")
    if len(warnings) > MAX_NAMED:
        warnings[MAX_NAMED:] = [f"{len(warnings) - MAX_NAMED} more branches or tags changed."]
    return warnings


def restoring_commands(ledger: Ledger) -> Iterator[str]:
    """For a task in place. None of them changes a file."""
    first = ledger.first_branch
    switched = bool(first) and first != ledger.last_branch
    for ref, commit in ledger.moved_refs.items():
        if ref == first and not switched:
            yield f"To put the {_name(ref)} back: git reset -q {commit[:12]}"
        else:
            command = shlex.join(["git", "update-ref", shown(ref), commit[:12]])
            yield f"To put the {_name(ref)} back: {command}"
    if switched:
        command = shlex.join(["git", "symbolic-ref", "HEAD", shown(first)])
        yield f"To be on the {_name(first)} again: {command} && git reset -q"


def _describe(ref: bytes, old: str, new: str | None, made: dict[str, bytes], forward: bool) -> str:
    if new is None:
        fate = f"renamed to {_name(made[old]).partition(' ')[2]}" if old in made else "deleted"
        return f"The {_name(ref)} was {fate}. It was at {old[:12]}."
    if forward:
        return f"The {_name(ref)} was moved forward, from {old[:12]} to {new[:12]}."
    return f"The {_name(ref)} was amended, rebased or reset, from {old[:12]} to {new[:12]}."


def _name(ref: bytes) -> str:
    kind = "tag" if ref.startswith(b"refs/tags/") else "branch"
    return f"{kind} {shown(ref.split(b'/', 2)[-1])}"
