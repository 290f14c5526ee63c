"""Opens a file in the user's editor."""

import os
import shutil
import subprocess
import sys

from agent_box.text import cli_errors as errors
from agent_box_protocol.errors import BoxError


def can_open() -> bool:
    """An editor that the user has named may need no terminal."""
    return bool(_named()) or sys.stdin.isatty()


def edit(path: str) -> None:
    """Returns when the editor has ended. Raises `BoxError` if it failed."""
    # Through a shell, as git does: the variable may hold arguments.
    if sys.platform == "win32":
        editor = _named() or "notepad"
        code = subprocess.call(f'{editor} "{path}"', shell=True)
    else:
        editor = _named() or next(filter(shutil.which, ("editor", "nano")), "vi")
        code = subprocess.call(["/bin/sh", "-c", f'{editor} "$@"', "sh", path])
    if code:
        raise BoxError("invalid", errors.EDITOR_FAILED(editor=editor, code=code, path=path))


def _named() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR")
