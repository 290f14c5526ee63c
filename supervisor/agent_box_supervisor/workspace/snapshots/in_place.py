"""The changes of a task in a folder that others use between its workers."""

from .entries import UNKNOWN, Change, Changes, Entry, Snapshot, folders_above, same, some
from .ledger import Phase, Run
from .merging import Conflict, file_of
from .only_copies import only_copies, removed_unheld
from .tracker import Scanned, Tracker


class InPlaceTracker(Tracker):
    def enter(self, phase: Phase, worker: int, scanned: Scanned = None) -> None:
        self._settle(worker)
        if self.ledger.phase != "idle":
            now = self._catch_up(scanned)
        else:
            self.ledger.rules = self.site.rules()
            latest = self.store.snapshot(self._latest_name) or Snapshot()
            self._remember(now := self._capture(latest, goes_on=False))
        if not any(run.has_worked for run in self.ledger.runs):
            self._introduce(now)
        self._begin(phase, worker, now)

    def finish(self, scanned: Scanned = None, whole_scan: Scanned = None) -> list[str]:
        warnings = super().finish(scanned, whole_scan)
        run = self.ledger.runs[-1]
        for path, change in run.changes.items():
            self.ledger.written.setdefault(path, []).append(change)
        self.store.name_snapshot(self._open_name, self.site.task, None)
        return warnings + self._losses(run, whole_scan) + self._side_effects(run)

    def _note_aside(self, changes: Changes) -> None:
        """They are in no diff, but `undo` restores what was there. It leaves the new files."""
        run = self.ledger.runs[-1]
        made, written = self.ledger.made_aside, self.ledger.written
        made |= {path for path, change in changes.items() if not (change.old or path in written)}
        changes = {p: it for p, it in changes.items() if it.old != UNKNOWN and p not in made}
        run.add(changes, aside=True)
        for path, change in changes.items():
            written.setdefault(path, []).append(change)

    def _losses(self, run: Run, scanned: Scanned) -> list[str]:
        touched = (self._scanned_path(it) for it in scanned or () if it["change"] != "added")
        inside = [path for path in touched if not run.lost.isdisjoint(folders_above(path))]
        run.only_copies = only_copies(
            self.site.folder, run.changes, inside, run.began, from_outside=self.site.writes_outside
        )
        # A build replaces what is in its folder all the time, so only whole ones are named.
        if whole := removed_unheld(run.changes):
            return [f"These ignored paths are gone, and no snapshot holds them: {some(whole)}."]
        return []

    def _side_effects(self, run: Run) -> list[str]:
        # An ignored file that is only rewritten is mostly a tool's own, such as a coverage file.
        touched = [
            path
            for path, change in run.aside.items()
            if change.is_shown or (change.is_whole and file_of(change.old) and not change.new)
        ]
        warnings = []
        if touched:
            warnings.append(
                f"The set-up or the check changed or removed {some(touched)}. That is in no diff, "
                f"and `agent-box undo {self.site.task}` restores it."
            )
        if gone := removed_unheld(run.aside):
            warnings.append(f"The set-up or the check removed {some(gone)}: no snapshot holds it.")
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
