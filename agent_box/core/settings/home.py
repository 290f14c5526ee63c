"""Where agent-box keeps its state. Paths are strings: `pathlib` is too slow to import."""

from __future__ import annotations

import os

from agent_box_protocol.errors import BoxError


class Home:
    """`root`, else `$AGENT_BOX_HOME`, else `~/.agent-box`."""

    def __init__(self, root: str | None = None) -> None:
        chosen = root or os.environ.get("AGENT_BOX_HOME") or "~/.agent-box"
        self.root = os.path.realpath(os.path.expanduser(chosen))
        self.config = os.path.join(self.root, "config.toml")
        self.database = os.path.join(self.root, "sessions.db")
        self.socket = os.path.join(self.root, "supervisor.sock")
        self.lock = os.path.join(self.root, "supervisor.lock")
        self.log = os.path.join(self.root, "supervisor.log")
        self.shutdown_mark = os.path.join(self.root, "supervisor.off")
        self.came_back_mark = os.path.join(self.root, "supervisor.older")
        self.builds = os.path.join(self.root, "supervisor.builds")
        self.damage_mark = os.path.join(self.root, "sessions.check")
        self.loss_mark = os.path.join(self.root, "sessions.lost")
        self.profiles = os.path.join(self.root, "profiles")
        self.allowed_hosts = os.path.join(self.root, "allowed-hosts")
        self.snapshots = os.path.join(self.root, "snapshots")
        self.journals = os.path.join(self.root, "journals")
        self.copies = os.path.join(self.root, "copies")
        self.pools = os.path.join(self.root, "clones")
        self.trash = os.path.join(self.root, "trash")
        self.workers = os.path.join(self.root, "workers")

    def worker(self, worker_id: int, *inside: str) -> str:
        return os.path.join(self.workers, str(worker_id), *inside)

    def is_served(self) -> bool:
        """Whether a supervisor holds the lock. The test itself holds it for an instant."""
        import fcntl

        try:
            with open(self.lock, "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                # Closing would not release it if another thread had just forked.
                fcntl.flock(lock, fcntl.LOCK_UN)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def ensure(self) -> None:
        """Create the folder, or close an existing one to other users."""
        try:
            os.makedirs(self.root, 0o700, exist_ok=True)
            if os.stat(self.root).st_mode & 0o077:
                os.chmod(self.root, 0o700)
        except OSError as error:
            raise storage_error(self.root, error) from None


def storage_error(path: str, cause: Exception) -> BoxError:
    from agent_box.text.messages.home import NOT_WRITABLE

    reason = getattr(cause, "strerror", None) or cause
    return BoxError("storage", NOT_WRITABLE(path=path, reason=reason))
