"""A write from its journal's first line to its last, and what a crash left of one."""

import errno
import os
from contextlib import suppress
from typing import NamedTuple

from agent_box.core.settings.home import Home
from agent_box.text.messages import common, writing
from agent_box_protocol.errors import BoxError

from ...common.paths import as_text, open_without_links
from ..entries import split
from ..files import look
from ..store import Store, open_store
from . import linux
from .journal import Journal, JournalFile
from .names import all_in
from .writer import ChangedMeanwhile, NameTaken, Writer

NOTHING = {"apply": writing.NOTHING_APPLIED(), "undo": writing.NOTHING_UNDONE()}
MAX_KEPT_NAMED = 10
_CUT_SHORT = {"apply": writing.APPLY_CUT_SHORT, "undo": writing.UNDO_CUT_SHORT}


class Settled(NamedTuple):
    """How a write that was cut short has been ended."""

    task: int
    kind: str  # for the task's history
    folder: str
    message: str


def commit(home: Home, store: Store, top: int, journal: Journal) -> None:
    """Write the plan and then the log. Raises `BoxError` once all is back as it was."""
    _store_set_aside(store, top, journal)
    store.commit()  # The user's versions are safe before any is replaced.
    outcome = NOTHING[journal.action]
    file = JournalFile.create(home.journals, journal)
    writer = Writer(top, file, store.read)
    try:
        try:
            writer.write()
        finally:
            _settle(store, writer, file)
    except ChangedMeanwhile as changed:
        path = as_text(changed.path)
        message = writing.CHANGED_DURING_WRITE(outcome=outcome, path=path)
        raise BoxError("conflict", _with_kept(message, writer), files=[path]) from None
    except NameTaken as taken:
        path, other = as_text(taken.path), as_text(taken.other)
        message = writing.ONE_NAME_ON_DRIVE(
            outcome=outcome, folder=journal.folder, path=path, other=other
        )
        raise BoxError("conflict", _with_kept(message, writer), files=[path]) from None
    except OSError as error:
        if file.path.exists():
            outcome = writing.WRITE_UNFINISHED()
        failure = _failure(outcome, journal.folder, error)
        raise BoxError("storage", _with_kept(failure, writer)) from None


def _store_set_aside(store: Store, top: int, journal: Journal) -> None:
    """What is set aside gets an untracked name, so a rollback cannot count on finding it there."""
    for moved in journal.plan.set_aside:
        for path in all_in(top, moved):
            if entry := look(top, path, store):
                journal.plan.set_aside_contents[path] = entry


def _failure(outcome: str, project: str, error: OSError) -> str:
    """Why the user's folder could not be written."""
    path = error.filename if isinstance(error.filename, bytes) else b""
    above, name = split(path)
    folder = f"{project}/{as_text(above)}".rstrip("/")
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return writing.FOLDER_DRIVE_FULL(outcome=outcome, folder=project, reason=error.strerror)
    if path and error.errno == errno.EROFS:
        return writing.FOLDER_MOUNTED_READ_ONLY(outcome=outcome, folder=folder)
    if path and error.errno == errno.EACCES:
        return writing.FOLDER_WRITE_DENIED(outcome=outcome, folder=folder, path=as_text(name))
    where = f"{project}/{as_text(path)}" if path else error.filename or project
    return writing.FOLDER_WRITE_FAILED(outcome=outcome, path=where, reason=error.strerror)


def settle_leftovers(home: Home, store: Store) -> list[Settled]:
    """Finish or take back each write to this store's project that was cut short."""
    settled = []
    for file in JournalFile.all_in(home.journals):
        journal = file.journal
        if journal.store != store.path:
            continue
        subject = _CUT_SHORT[journal.action](task=journal.task, folder=journal.folder)
        try:
            with open_without_links([*journal.folder.split("/"), "."]) as top:
                if linux.identity(top) != journal.identity:
                    raise OSError(errno.ESTALE, writing.ANOTHER_FOLDER_HAS_PATH())
                done = _settle(store, writer := Writer(top, file, store.read), file)
        except OSError as error:
            stuck = writing.CUT_WRITE_STUCK(
                subject=subject, reason=error.strerror, journal=file.path
            )
            raise BoxError("storage", stuck) from None
        kind = {"apply": "applied", "undo": "undone"}[journal.action] if done else "rolled_back"
        ending = writing.CUT_WRITE_FINISHED if done else writing.CUT_WRITE_ROLLED_BACK
        message = _with_kept(ending(subject=subject), writer)
        settled.append(Settled(journal.task, kind, journal.folder, message))
    return settled


def settle_all(home: Home) -> tuple[list[Settled], list[str]]:
    """For a starting supervisor. Returns what was ended, and why any other was not."""
    settled, troubles = [], []
    JournalFile.remove_unfinished(home.journals)
    for path in {file.journal.store for file in JournalFile.all_in(home.journals)}:
        try:
            with open_store(path) as store:
                settled += settle_leftovers(home, store)
        except BoxError as error:
            troubles.append(error.message)
    return settled, troubles


def _settle(store: Store, writer: Writer, file: JournalFile) -> bool:
    if done := writer.settle():
        store.save_log(file.journal.task, file.journal.log)
        store.commit()
    with suppress(FileNotFoundError):
        os.unlink(file.path)
    return done


def _with_kept(message: str, writer: Writer) -> str:
    if not writer.kept:
        return message
    paths = common.some_of([as_text(path) for path in sorted(writer.kept)], MAX_KEPT_NAMED)
    return common.SENTENCES(messages=[message, writing.EARLIER_VERSIONS_KEPT(paths=paths)])
