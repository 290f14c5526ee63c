"""A copy in memory of the code that proxies run.

A worker starts a proxy for each of its steps, and agent-box may be upgraded between two of them.
The supervisor therefore saves the proxy's modules when it starts, as a ZIP archive of bytecode, and
each proxy imports from that archive.
"""

import marshal
import os
import zipfile
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER

from agent_box.core import linux
from agent_box.core.settings.installation import code_files, package_folders

# The proxy's own package, and all that the layers in pyproject.toml let it import.
SAVED = (
    "agent_box/__init__.py",
    "agent_box/core/__init__.py",
    "agent_box/core/linux.py",
    "agent_box/core/proxy/",
    "agent_box/core/settings/",
    "agent_box/text/__init__.py",
    "agent_box/text/messages/",
    "agent_box_protocol/",
)
# After the magic number come flags and the source's time and size, unused where there is no source.
_BYTECODE_HEADER = MAGIC_NUMBER + bytes(12)


@cache
def archive() -> int:
    """A descriptor of the archive, which the first call makes. It stays open."""
    descriptor = linux.memfd_create("agent-box-proxy-code")
    with open(descriptor, "wb", closefd=False) as file, zipfile.ZipFile(file, "w") as saved:
        for package, folder in package_folders().items():
            for entry in code_files(folder):
                name = package + entry.path.removeprefix(folder)
                if name.startswith(SAVED) and name.endswith(".py"):
                    code = SourceFileLoader(name, entry.path).get_code(name)
                    saved.writestr(
                        zipfile.ZipInfo(f"{name}c"), _BYTECODE_HEADER + marshal.dumps(code)
                    )
    return descriptor


def environment() -> dict[str, str]:
    """The variables with which a child that inherits `archive()` imports from it first."""
    path = [f"/proc/self/fd/{archive()}", os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))}
