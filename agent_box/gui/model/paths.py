"""This machine's paths as the supervisor knows them."""

import os
import sys
from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject

from agent_box.core.windows import to_linux_path

from .background import Failed, run_in_background


def resolve_paths(
    owner: QObject, paths: Sequence[str], done: Callable[[list[str]], object], failed: Failed
) -> None:
    if sys.platform == "win32" and paths:
        run_in_background(owner, lambda: [to_linux_path(path) for path in paths], done, failed)
    else:
        done([os.path.abspath(os.path.expanduser(path)) for path in paths])
