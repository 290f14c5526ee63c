"""Shows the versions that a manager has installed, so the same one is chosen inside."""

from typing import NamedTuple

from .toolchains import Toolchains
from .user_setup import UserPaths, UserSetup


class Manager(NamedTuple):
    variable: str
    usual: str | None  # relative to home; None if only the variable says that it is in use
    marker: str  # its folder must hold this, so a variable that points elsewhere shows nothing
    parts: tuple[str, ...] = ("",)


_MANAGERS = (
    Manager("RUSTUP_HOME", None, "toolchains"),
    Manager("PYENV_ROOT", None, "versions"),
    Manager("RBENV_ROOT", None, "versions"),
    Manager("ASDF_DIR", None, "asdf.sh"),
    Manager("ASDF_DATA_DIR", None, "installs"),
    Manager("MISE_DATA_DIR", ".local/share/mise", "installs"),
    Manager("NVM_DIR", None, "nvm.sh", ("nvm.sh", "nvm-exec", "alias", "versions")),
    Manager("VOLTA_HOME", None, "tools/image"),
    Manager("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", ".lock"),
    Manager("JAVA_HOME", None, "bin/java"),
    Manager("GOROOT", None, "pkg/tool"),
    # These two are on PATH while they are active, and have been shown for that reason.
    Manager("VIRTUAL_ENV", None, "pyvenv.cfg", ()),
    Manager("CONDA_PREFIX", None, "conda-meta", ()),
)


def add_version_managers(user: UserPaths, toolchains: Toolchains, setup: UserSetup) -> None:
    for variable, usual, marker, parts in _MANAGERS:
        root = user.find(usual, variable) if usual else user.named(variable)
        if not root or not toolchains.exists(f"{root}/{marker}"):
            continue
        for part in parts:
            toolchains.add_tree(f"{root}/{part}")
        if not usual or root != user.usual(usual):
            setup.env[variable] = root
        if variable == "MISE_DATA_DIR":
            # mise asks before it obeys a project's file, which protects nothing in a sandbox.
            setup.env["MISE_TRUSTED_CONFIG_PATHS"] = "/"
        toolchains.hide_node_settings(root)
