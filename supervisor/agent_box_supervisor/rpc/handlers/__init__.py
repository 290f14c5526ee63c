"""One function for each method of the protocol. Its parameters are checked already."""

from ..server import Handler
from . import profiles, prune, review, sessions, starting, supervisor, tasks, usage, workers

HANDLERS: dict[str, Handler] = {
    "hello": supervisor.hello,
    "worker.run": starting.run,
    "worker.explain": starting.explain,
    "worker.cancel": workers.cancel,
    "worker.status": workers.status,
    "worker.wait": workers.wait,
    "worker.list": workers.listing,
    "worker.watch": workers.watch,
    "worker.files": review.files,
    "worker.read": review.read,
    "worker.prune": prune.prune,
    "task.list": tasks.listing,
    "task.status": tasks.status,
    "task.continue": starting.follow_up,
    "task.exec": starting.execute,
    "task.reopen": tasks.reopen,
    "task.close": tasks.close,
    "task.diff": review.diff,
    "task.apply": review.apply,
    "inbox.list": workers.inbox,
    "profile.list": profiles.listing,
    "profile.show": profiles.show,
    "profile.create": profiles.create,
    "profile.update": profiles.update,
    "profile.delete": profiles.delete,
    "usage.list": usage.listing,
    "session.list": sessions.listing,
    "session.cleanup": sessions.cleanup,
    "session.exit": sessions.record_exit,
    "supervisor.watch": supervisor.watch,
    "supervisor.shutdown": supervisor.shutdown,
}
