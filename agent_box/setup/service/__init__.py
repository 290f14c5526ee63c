"""The supervisor as a systemd user service."""

from .manage import install, uninstall
from .systemctl import Status, status

__all__ = ["Status", "install", "status", "uninstall"]
