"""Replacing a file in one step."""

import os
import tempfile


def replace_file(path: str, content: bytes) -> None:
    """Write `path` whole or not at all, with mode 0600. A link at `path` is not followed."""
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".new-")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        os.unlink(temporary)
        raise
