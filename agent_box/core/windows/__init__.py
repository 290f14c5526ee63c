"""Both sides of the boundary between Windows and WSL. `guest` is the side that runs in WSL."""

from .paths import to_linux_path
from .wsl_exe import distributions, wsl_command

__all__ = ["distributions", "to_linux_path", "wsl_command"]
