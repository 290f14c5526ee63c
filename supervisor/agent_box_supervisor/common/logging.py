"""`supervisor.log`: JSON lines, rotated. It never holds a prompt or a variable's value."""

import logging
from logging.handlers import RotatingFileHandler

import structlog

from agent_box.core.settings.home import Home, storage_error

log: structlog.stdlib.BoundLogger = structlog.get_logger("agent-box")


def configure(home: Home, *, to_stderr: bool) -> None:
    try:
        file = RotatingFileHandler(home.log, maxBytes=2 << 20, backupCount=2, encoding="utf-8")
    except OSError as error:
        raise storage_error(home.log, error) from None
    handlers: list[logging.Handler] = [file]
    if to_stderr:
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)
    logging.raiseExceptions = False  # A full disk must not make logging a second failure.
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        cache_logger_on_first_use=True,
    )
