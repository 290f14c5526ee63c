"""A write from its journal's first line to its last, and what a crash left of one."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from agent_box.core.settings.home import Home
from agent_box_protocol.errors import BoxError

from ..reading import open_without_links
from ..snapshots.entries import shown, some
from ..snapshots.files import look
from ..snapshots.ledger import Ledger
from ..snapshots.store import Store, open_store
from . import linux
from .journal import Journal, JournalFile
from .writer import Overtaken, Writer

NOTHING = {"apply": "Nothing was applied", "undo": "Nothing was undone"}


class Settled(NamedTuple):
    """How a write that was cut short has been ended."""

    task: int
    kind: str  # for the task's history
    folder: str
    message: str


@contextmanager
def users_folder(ledger: Ledger) -> Iterator[int]:
    """A descriptor of the task's project. Raises `BoxError` if it is gone, or is another now."""
    folder, way_out = ledger.project, "`agent-box diff` still gives the patch."
    with ExitStack() as stack:
        try:
            top = stack.enter_context(open_without_links([*folder.split("/"), "."]))
        except OSError:
            raise BoxError("not_found", f"{folder} is no longer there. {way_out}") from None
        if linux.identity(top) != ledger.identity and not _resembles(top, ledger):
            message = f"{folder} is not the folder that this task began in: another has its path."
            raise BoxError("not_found", f"{message} Move the first one back. {way_out}")
        yield top


def _resembles(top: int, ledger: Ledger) -> bool:
    """A fresh checkout or a restored backup is the same project, though not the same folder."""

    def is_alike(path: bytes, first: bytes) -> bool:
        left = [run.changes[path].new for run in ledger.runs if path in run.changes]
        found = look(top, path)
        # A task from format 1 has no identity, so an edited file must not make its project a
        # stranger.
        versions = {first, *(entry.blob for entry in left if entry)}
        return bool(found and (found.blob in versions or not ledger.identity))

    alike = sum(is_alike(path, blob) for path, blob in ledger.sample.items())
    return alike * 2 > len(ledger.sample) or not (ledger.identity or ledger.sample)


def commit(home: Home, store: Store, top: int, journal: Journal) -> None:
    """Write the plan and then the ledger. Raises `BoxError` once all is back as it was."""
    store.commit()  # The user's versions are safe before any is replaced.
    nothing = NOTHING[journal.action]
    file = JournalFile.create(home.journals, journal)
    writer = Writer(top, file)
    try:
        try:
            writer.write(store.read)
        finally:
            _settle(store, writer, file)
    except Overtaken as overtaken:
        name = shown(overtaken.path)
        message = f"{nothing}: {name} was being changed at that moment. Try again."
        raise BoxError("conflict", message + _kept(writer), files=[name]) from None
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        where = shown(error.filename) if isinstance(error.filename, bytes) else "a file"
        cause = f"{journal.folder} could not be written ({error.strerror}"
        cause += "). Free some space" if full else f", at {where}). Put that right"
        if file.path.exists():
            nothing = f"The {journal.action} is unfinished, and the next one ends it first"
        raise BoxError("storage", f"{nothing}: {cause}, and try again.{_kept(writer)}") from None


def settle_leftovers(home: Home, store: Store) -> list[Settled]:
    """Finish or take back each write to this store's project that was cut short."""
    settled = []
    for file in JournalFile.all_in(home.journals):
        journal = file.journal
        if journal.store != store.path:
            continue
        subject = f"The {journal.action} of task #{journal.task} in {journal.folder} was cut short"
        try:
            with open_without_links([*journal.folder.split("/"), "."]) as top:
                if linux.identity(top) != journal.identity:
                    raise OSError(errno.ESTALE, "another folder has its path")
                done = _settle(store, writer := Writer(top, file), file)
        except OSError as error:
            raise BoxError(
                "storage",
                f"{subject}, and cannot be ended ({error.strerror}). Put that right, or remove "
                f"{file.path} to leave the files as they are.",
            ) from None
        kind = {"apply": "applied", "undo": "undone"}[journal.action] if done else "rolled_back"
        ending = "is now finished." if done else "was rolled back: every file is as it was before."
        message = f"{subject}, and {ending}{_kept(writer)}"
        settled.append(Settled(journal.task, kind, journal.folder, message))
    return settled


def settle_all(home: Home) -> tuple[list[Settled], list[str]]:
    """For a starting supervisor. Returns what was ended, and why any other was not."""
    settled, troubles = [], []
    for path in {file.journal.store for file in JournalFile.all_in(home.journals)}:
        try:
            with open_store(path) as store:
                settled += settle_leftovers(home, store)
        except BoxError as error:
            troubles.append(error.message)
    return settled, troubles


def _settle(store: Store, writer: Writer, file: JournalFile) -> bool:
    if done := writer.settle():
        store.save_ledger(file.journal.task, file.journal.ledger)
        store.commit()
    with suppress(FileNotFoundError):
        os.unlink(file.path)
    return done


def _kept(writer: Writer) -> str:
    if not writer.kept:
        return ""
    return (
        f" Files changed meanwhile stay as they are, with the earlier ones in {some(writer.kept)}."
    )
