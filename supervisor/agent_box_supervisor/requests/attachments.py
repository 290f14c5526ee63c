"""Files that are attached to a prompt: which of them may be, and their copies in the task.

Everything here blocks, and raises `BoxError`.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import BinaryIO

from agent_box.core.agents.attachments import (
    MAX_INLINE_BYTES,
    MAX_INLINE_TOTAL_BYTES,
    MEDIA_TYPES,
    Attached,
    image_suffix,
)
from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within, within_any
from agent_box.core.settings import secret_files
from agent_box.core.settings.home import Home, storage_error
from agent_box.text.messages import attachments as messages
from agent_box_protocol.errors import BoxError

from ..common.paths import as_text, open_without_links
from .roots import refuse_outside

MAX_FILES = 20
MAX_BYTES = 100 * 1024 * 1024
MAX_NAME_CHARS = 60


@dataclass(frozen=True)
class Attachment:
    name: str  # as the user knows it
    real_path: str
    # Where the secret detector is to take it to lie. None if the user may attach secrets.
    path_in_root: str | None

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """The file is tested each time, because a worker could replace it between two readings."""
        path = self.real_path
        try:
            with open_without_links(path.split("/")) as place:
                if not stat.S_ISREG((info := os.fstat(place)).st_mode):
                    raise BoxError("invalid", messages.ATTACHMENT_NOT_A_FILE(path=path))
                if info.st_size > MAX_BYTES:
                    message = messages.ATTACHMENT_TOO_LARGE(path=path, mib=MAX_BYTES >> 20)
                    raise BoxError("invalid", message)
                fd = os.open(f"/proc/self/fd/{place}", os.O_RDONLY)
        except (FileNotFoundError, NotADirectoryError):
            raise BoxError("invalid", messages.ATTACHMENT_MISSING(path=path)) from None
        except OSError as error:
            message = messages.ATTACHMENT_UNREADABLE(path=path, reason=error.strerror)
            raise BoxError("invalid", message) from None
        with open(fd, "rb") as file:
            if self.path_in_root is not None:
                start = os.pread(fd, secret_files.MAX_BYTES, 0)
                if secret_files.without_secrets(self.path_in_root, start) != start:
                    raise BoxError("invalid", messages.ATTACHMENT_HOLDS_SECRETS(path=path))
            yield file


def checked(
    paths: Sequence[str], home: Home, project: str | None, roots: Sequence[str] | None
) -> list[Attachment]:
    """With `roots`, a model asks: it gets only files inside them, and none that holds secrets."""
    if len(paths := list(dict.fromkeys(paths))) > MAX_FILES:
        raise BoxError("invalid", messages.TOO_MANY_ATTACHMENTS(most=MAX_FILES))
    written_by_workers = [home.root, *filter(None, [project]), *(roots or ())]
    found = []
    for path in paths:
        if "\0" in path or not os.path.isabs(whole := os.path.expanduser(path)):
            raise BoxError("invalid", messages.ATTACHMENT_MISSING(path=repr(path)))
        real, links = Disk().follow(whole)
        refuse_outside(roots, real, messages.ATTACHMENT_OUTSIDE_ROOTS)
        for link in links:
            if within(link.path, "/proc"):  # It would name one of the supervisor's own files.
                raise BoxError("invalid", messages.ATTACHMENT_NOT_A_FILE(path=path))
            if within_any(link.path, written_by_workers):
                raise BoxError("invalid", messages.ATTACHMENT_IS_BEHIND_LINK(link=link.path))
        if roots is not None and within(real, home.root):
            raise BoxError("invalid", messages.ATTACHMENT_HOLDS_SECRETS(path=path))
        in_root = next((os.path.relpath(real, it) for it in roots or () if within(real, it)), None)
        found.append(Attachment(as_text(os.path.basename(whole)), real, in_root))
        with found[-1].opened():
            pass
    return found


def keep(attachments: Sequence[Attachment], folder: str, *, inline: bool) -> list[Attached]:
    """Copy the files into `folder`, which no sandbox can write. `inline` also loads images."""
    kept, room = [], MAX_INLINE_TOTAL_BYTES if inline else 0
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        for attachment in attachments:
            with attachment.opened() as source:
                suffix = image_suffix(os.pread(source.fileno(), 16, 0))
                path = _free_path(folder, attachment.name, suffix)
                with open(path, "xb") as target:
                    shutil.copyfileobj(source, target)
                fits = suffix and source.tell() <= min(MAX_INLINE_BYTES, room)
                data = os.pread(source.fileno(), source.tell(), 0) if fits else None
            room -= len(data or b"")
            kept.append(Attached(path, MEDIA_TYPES.get(suffix), data))
    except OSError as error:
        raise storage_error(folder, error) from None
    return kept


def _free_path(folder: str, name: str, image_suffix: str) -> str:
    """Agents end a path at a space or a comma, and know an image by its suffix."""
    stem, suffix = os.path.splitext(re.sub(r"[^\w.-]+", "_", name)[-MAX_NAME_CHARS:])
    numbers = ("" if number == 1 else f"-{number}" for number in count(1))
    paths = (f"{folder}/{stem}{number}{image_suffix or suffix}" for number in numbers)
    return next(path for path in paths if not os.path.lexists(path))
