"""Gives the folder of an old clone or scratch task its manifest. The files stay where they are."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from agent_box.text.messages import converting as messages
from agent_box_protocol.errors import BoxError

from ..changes.entries import Entry, folders_above
from ..changes.files import look
from ..changes.log import IgnoredChange, View
from ..common.paths import open_without_links
from ..workspace.copying import kept, leftovers
from ..workspace.copying.dependencies import USUALLY_IGNORED
from ..workspace.copying.git.inspection import Inspection
from ..workspace.copying.layout import IgnoreRules
from ..workspace.copying.manifest import Manifest, this_boot
from ..workspace.copying.scan import Scan
from ..workspace.copying.task_copy import TaskCopy
from .history import History
from .ledger import HIDDEN, VISIBLE, Ledger, Snapshot


@dataclass
class _AsBefore:
    """Keeps what was visible in the diff, and what came in as an ignored file out of it."""

    git: Inspection
    first: Snapshot
    visible: Collection[bytes]

    def ignored(self, paths: list[bytes]) -> Collection[bytes]:
        others = [path for path in paths if path not in self.visible]
        found = {path for path in others if (it := self.first.get(path)) and it.kept != VISIBLE}
        return found.union(self.git.ignored([path for path in others if path not in found]))

    def is_forced(self, path: bytes) -> bool:
        return path in self.visible or self.git.is_forced(path)

    def tree_mode(self, path: bytes, mode: int, old: Entry | None) -> int:
        return mode


def rules_of(ledger: Ledger) -> IgnoreRules:
    return IgnoreRules(b"\n".join([USUALLY_IGNORED, *(rules for _, rules in ledger.rules)]))


def scan_folder(copy: TaskCopy, first: Snapshot, latest: Snapshot) -> Scan:
    """Read the folder and its repositories as they are now."""
    inspection = Inspection(copy.git)
    inspection.read_repositories()
    visible = first.visible().keys() | latest.visible().keys()
    return copy.scan(Manifest(boot=this_boot()), _AsBefore(inspection, first, visible))


def finish(copy: TaskCopy, ledger: Ledger, scan: Scan) -> None:
    """Record what has changed since the last snapshot, and save."""
    task, files = copy.task, copy.tree_of(scan.manifest)
    if files != task.view.files:
        worker = 0 if ledger.phase == "idle" else ledger.runs[-1].worker
        task.record_run("side_effects" if ledger.phase == "aside" else "work", worker, files, set())
    task.log.unreadable = scan.unreadable
    copy.save(scan.manifest)


def note_ignored(copy: TaskCopy, first: Snapshot, scan: Scan, since_ns: int) -> None:
    """The ignored files that are in the clone alone stay in the task, and `prune` spares them."""
    log = copy.task.log

    def users_blob(path: bytes) -> bytes | None:
        with suppress(OSError), open_without_links(log.folder.split("/")) as users:
            return entry.blob if (entry := look(users, path)) else None
        return None

    leftovers.note(copy, scan.touched)  # Nothing says which dependencies a worker has edited.
    with open_without_links(copy.folders.work.split("/")) as top:
        for path, touched in scan.touched.items():
            if touched.root is None or touched.is_rebuilt or touched.how == "deleted":
                continue
            found, given = look(top, path), first.get(path)
            if found and not found.is_folder:
                is_as_given = given and given.kept == HIDDEN and given.blob == found.blob
                if is_as_given or found.blob == users_blob(path):
                    continue
            if copy.layout.shared.keys().isdisjoint(folders_above(path)):
                kept.keep(copy.layout, touched.root)
                log.ignored[path] = IgnoredChange(False, since_ns)


def convert_scratch(copy: TaskCopy, history: History) -> None:
    ledger, work = history.ledger, copy.folders.work
    if not (latest := history.old.snapshot(f"latest {work}")):
        raise BoxError("storage", messages.FIRST_SNAPSHOT_MISSING())
    copy.layout.rules = {b"": rules_of(ledger)}
    scan = scan_folder(copy, Snapshot(), latest)
    files = history.tree_of(latest)
    base, after = history.sides(files, history.all_runs())
    history.record(View(base, after, base, files), {})
    finish(copy, ledger, scan)
