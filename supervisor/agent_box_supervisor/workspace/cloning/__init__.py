"""Makes a task's private clone, shows it to a sandbox, and brings it up to date."""

from .folder import ClonedFolder

__all__ = ["ClonedFolder"]
