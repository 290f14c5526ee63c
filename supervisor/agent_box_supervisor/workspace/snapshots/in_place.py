"""The changes of a task in a folder that others use between its workers."""

from .entries import Change, Changes, Entry, Snapshot, same, some
from .ledger import Phase
from .merging import Conflict
from .tracker import Scanned, Tracker


class InPlaceTracker(Tracker):
    def enter(self, phase: Phase, worker: int, scanned: Scanned = None) -> None:
        self._settle(worker)
        if self.ledger.phase != "idle":
            now = self._catch_up(scanned)
        elif phase == "work":
            self.ledger.rules = self.site.rules()
            latest = self.store.snapshot(self._latest_name) or Snapshot()
            self._remember(now := self._capture(latest, goes_on=False))
            if not any(run.has_worked for run in self.ledger.runs):
                self._introduce(now)
        else:
            return
        self._begin(phase, worker, now)

    def finish(self, scanned: Scanned = None, whole_scan: Scanned = None) -> list[str]:
        warnings = super().finish(scanned, whole_scan)
        for path, change in self.ledger.runs[-1].changes.items():
            self.ledger.written.setdefault(path, []).append(change)
        self.store.name_snapshot(self._open_name, self.site.task, None)
        return warnings

    def refresh(self, *, running: bool) -> None:
        if not running:
            self._settle()
        elif self.ledger.phase != "idle":
            self._catch_up()

    def changes(self) -> Changes:
        """What others did to a file between two workers is on both sides, so it is not shown."""
        chains: dict[bytes, list[Change]] = {}
        for run in self.ledger.runs:
            for path, change in run.changes.items():
                chains.setdefault(path, []).append(change)
        merger = self.merger()

        def start(path: bytes) -> Entry | None:
            *earlier, last = chains[path]
            version = last.old
            for change in reversed(earlier):
                if same(version, change.new):
                    version = change.old
                elif not same(version, change.old):
                    if not change.is_whole:
                        raise Conflict
                    version = merger.merge(version, change.new, change.old)
            return version

        starts, mixed = merger.each(chains, start)
        if mixed := [path for path in mixed if chains[path][0].is_shown]:
            self.warnings.append(
                f"Edits made between this task's workers overlap theirs, and are shown with them, "
                f"in {some(mixed)}."
            )
        return {
            path: Change(starts.get(path, chain[0].old), chain[-1].new)
            for path, chain in chains.items()
        }

    def in_folder(self, path: bytes, change: Change) -> Entry | None:
        return change.new if path in self.ledger.written else change.old

    def _previous(self) -> Snapshot:
        previous = self.store.snapshot(self._open_name)
        assert previous, "a ledger that is not idle was committed with its snapshot"
        return previous

    _anchor = _previous

    def _remember(self, snapshot: Snapshot) -> None:
        for name in (self._open_name, self._latest_name):
            self.store.name_snapshot(name, self.site.task, snapshot)

    @property
    def _open_name(self) -> str:
        return f"open {self.site.task}"

    @property
    def _latest_name(self) -> str:
        return f"latest {self.site.folder}"
