"""What to tell a client of an exception that ended its request or its worker."""

import errno

from agent_box.core.settings.home import Home, storage_error
from agent_box.text.messages import running
from agent_box_protocol.errors import BoxError

from .logging import log

_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EIO)


def as_box_error(error: BaseException, home: Home) -> BoxError:
    """An exception that nobody expected is logged, with its traceback."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BoxError):
        return error
    if isinstance(error, OSError) and error.errno in _DISK:
        return storage_error(error.filename or home.root, error)
    log.error("unexpected failure", exc_info=error)
    cause = getattr(error, "strerror", None) or type(error).__name__
    return BoxError("internal", running.UNEXPECTED_SUPERVISOR_FAILURE(cause=cause, log=home.log))
