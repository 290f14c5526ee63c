"""Finds the secrets in the large folders that show through from the user's, to cover them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from agent_box.core.settings import secret_files
from agent_box.text.messages import copies as messages

from ...changes.entries import some
from ...common.paths import open_without_links
from ..listing import read_start, walk_folders
from .dependencies import MARKS, is_rebuilt
from .task_copy import TaskCopy

# So many small files of one folder are read, the shallowest first. The rest are chosen by name.
READ_WHATEVER_THE_NAME = 1000
SMALL_BYTES = 16 * 1024

_HINT = re.compile(rb"(?i)\.pem$|(?<![a-z])key(?![a-z])|private|credential|service.?account")


def keep_secrets_out(copy: TaskCopy, others: Collection[bytes], *, with_secrets: bool) -> list[str]:
    """Call before each worker, as the user may have added one. Returns a warning if any is news.

    `others` are the files that the copy itself has without their secrets, or lacks.
    """
    log, layout = copy.task.log, copy.layout
    layout.covered = {}
    with suppress(FileNotFoundError), open_without_links(log.top.split("/")) as top:
        for folder in () if with_secrets else layout.shared:
            for path in _suspects(copy, top, folder):
                with suppress(OSError):
                    data = read_start(top, path, secret_files.MAX_BYTES)
                    kept = secret_files.without_secrets(os.fsdecode(path), data)
                    if kept != data and path not in layout.included:
                        layout.covered[path] = kept
    secrets = {*others, *layout.covered}
    is_news = not secrets <= log.secrets
    log.secrets = secrets | (log.secrets & layout.kept.keys())
    return [messages.SECRETS_LEFT_OUT(files=some(secrets))] if is_news else []


def _suspects(copy: TaskCopy, top: int, folder: bytes) -> Iterator[bytes]:
    left = READ_WHATEVER_THE_NAME
    for parent, entries in walk_folders(top, folder, copy.keep_going):
        files = [it for it in entries if it.is_file(follow_symlinks=False)]
        if holds_packages := is_rebuilt(parent) or not MARKS.isdisjoint(it.name for it in entries):
            entries.clear()  # Packages' own test keys are left to them.
        for file in files:
            path = parent + b"/" + file.name
            if _HINT.search(file.name) or secret_files.is_named_like_one(os.fsdecode(path)):
                yield path
            elif left and not holds_packages:
                left -= 1
                with suppress(OSError):
                    if file.stat(follow_symlinks=False).st_size <= SMALL_BYTES:
                        yield path
