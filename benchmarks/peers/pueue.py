"""pueue: a daemon and its command line."""

import json

from tests.support.box import eventually

from . import INSTALLED

CLIENT = INSTALLED / "conda/bin/pueue"
DAEMON = INSTALLED / "conda/bin/pueued"


class Pueue:
    def __init__(self, user):
        self.user = user
        self.daemon = user.background(DAEMON)
        eventually(lambda: any(user.user_home.rglob("*.socket")))

    def cli(self, *args):
        return self.user.execute(CLIENT, *args)

    def start(self, command):
        """`--immediate` spares the wait for the daemon's next tick."""
        return self.cli("add", "--immediate", "--print-task-id", command).decode().strip()

    def stop(self, task):
        """SIGKILL to the task's process group. It returns without waiting."""
        self.cli("kill", task)

    def wait(self, task):
        """Asks every 10 ms, which is sooner than `pueue wait` does."""
        eventually(
            lambda: "Done" in json.loads(self.cli("status", "--json"))["tasks"][task]["status"]
        )

    def attached(self, command):
        return [CLIENT, "add", "--immediate", "--follow", command]
