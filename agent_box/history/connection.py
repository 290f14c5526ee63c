"""The history for a process that is not the supervisor."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from .. import database
from ..home import Home
from .earlier import import_earlier


@contextmanager
def opened(home: Home) -> Iterator[sqlite3.Connection]:
    """A connection of one's own, with earlier history imported. Failures become `BoxError`."""
    with closing(database.connect(home)) as db:
        try:
            import_earlier(db, home)
            yield db
        except (sqlite3.DatabaseError, OSError) as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise  # the caller's mistake, which more disk space would not mend
            raise database.explain(home, error) from None
