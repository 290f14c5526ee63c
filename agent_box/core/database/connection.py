"""A blocking connection to the database, for every program but the running supervisor."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from agent_box_protocol.errors import BoxError

from ..settings.home import Home
from . import schema
from .earlier import import_earlier


@contextmanager
def opened(home: Home, warn: Callable[[str], None] | None = None) -> Iterator[sqlite3.Connection]:
    """A new connection, with the earlier launcher's sessions imported. Failures become `BoxError`.

    If those sessions cannot be read, `warn` is told, and the connection is still given.
    """
    with closing(schema.connect(home)) as db:
        try:
            try:
                import_earlier(db, home)
            except BoxError as error:
                if warn:
                    warn(error.message)
            yield db
        except (sqlite3.DatabaseError, OSError) as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise  # This is the caller's mistake, which more disk space would not mend.
            raise schema.explain(home, error) from None
