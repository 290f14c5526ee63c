"""Stops a worker before it fills a drive. It looks only while that worker runs.

Nothing happens while a drive has more than its reserve. From there on, the drive is judged each
time that its free space halves: a worker that took a good share of that half is stopped. So one
that writes little goes on, however full the drive was, and whoever else is filling it.
"""

import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import anyio

from agent_box.core.host.paths import parents, within, within_any
from agent_box.text.messages import disk as messages

from ..common import drives
from ..common.drives import Room, WindowsDrive
from ..common.logging import log
from ..common.threads import in_thread
from ..process.writes import Written, written_by
from .live_worker import LiveWorker
from .stopping import Stop

# The next look comes before a writer at these rates could reach a drive's line.
BYTES_A_SECOND, FILES_A_SECOND = 4 * 1024**3, 200_000
SHORTEST_PAUSE, PAUSE_AT_REST, LONGEST_PAUSE = 0.02, 0.1, 2.0
LITTLE_BYTES, FEW_FILES = 1024**2, 100
GUILTY_SHARE = 0.25
SEARCH_SECONDS = 1
_CLOCK_TICK_NS = 20_000_000
_ON_BLOCK_DEVICES = ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs")


@dataclass
class _Gauge:
    """One drive's room in one unit, and how things stood when the present half began."""

    path: str
    drive: str  # its name for the user
    unit: Literal["bytes", "files", "windows"]
    is_on_device: bool
    free: int = -1
    written: int = 0
    since_ns: int = 0
    last_free: int = 0


async def guard_disks(worker: LiveWorker) -> None:
    """Returns once the worker has ended. It never raises."""
    guard = _Guard(worker)

    async def find_windows_drive() -> None:
        guard.windows = await in_thread(drives.windows_drive)
        guard.awaits_windows = False

    async def watch() -> None:
        await worker.numbered.wait()  # Nothing is written for a worker that has no number.
        await anyio.sleep(SHORTEST_PAUSE)  # The shortest commands are over by then.
        group.start_soon(find_windows_drive)
        while not (error := await in_thread(guard.look)):  # noqa: ASYNC110
            await anyio.sleep(guard.pause)
        worker.stopper.request(Stop("failed", error=error))

    try:
        async with anyio.create_task_group() as group:
            group.start_soon(watch)
            await worker.ended.wait()
            group.cancel_scope.cancel()
    except Exception:
        log.exception("could not watch the drives", worker=worker.id)


class _Guard:
    def __init__(self, worker: LiveWorker) -> None:
        self.windows: WindowsDrive | None = None
        self.awaits_windows = True
        self.pause = SHORTEST_PAUSE
        self._worker = worker
        self._gauges: dict[tuple[int, str], _Gauge] = {}
        self._folders: list[str] | None = None  # what it can write, outside agent-box's home
        self._by_step: dict[int, Written] = {}

    def look(self) -> str | None:
        """Why the worker must stop, if it must. It blocks."""
        is_learning = self.awaits_windows or self._folders is None
        self._find_drives()
        written, self.pause = self._written(), PAUSE_AT_REST if is_learning else LONGEST_PAUSE
        for gauge in self._gauges.values():
            with suppress(OSError):
                room = drives.room_at(gauge.path)[gauge.unit == "files"]
                if room.reserve and self._is_filling(gauge, room, written):
                    return self._error(gauge, room.free)
        return None

    def _find_drives(self) -> None:
        request, sandbox = self._worker.request, self._worker.first_sandbox
        if not self._gauges:
            self._watch([request.home.root])
        if sandbox and self._folders is None:
            self._folders = [it for it in sandbox.written_on_host if not self._is_own(it)]
            self._watch(sandbox.written_on_host)
        if self.windows and (0, "windows") not in self._gauges:
            # What the worker writes lands on WSL's own disk, which is a block device.
            is_on_device = all(it.is_on_device for it in self._gauges.values())
            gauge = _Gauge(self.windows.path, self.windows.name, "windows", is_on_device)
            self._gauges[0, "windows"] = gauge

    def _is_own(self, path: str) -> bool:
        return within(path, os.path.realpath(self._worker.request.home.workers))

    def _watch(self, paths: list[str]) -> None:
        kinds, paths = drives.mounts(), list(map(os.path.realpath, paths))
        hidden = os.path.realpath(self._worker.request.home.root)
        below = [it for it in kinds if within_any(it, paths) and not within(it, hidden)]
        for path in (*paths, *below):
            top = next((it for it in (path, *parents(path)) if it in kinds), "/")
            with suppress(OSError):
                device, is_on_device = os.stat(path).st_dev, kinds.get(top) in _ON_BLOCK_DEVICES
                for unit in ("bytes", "files"):
                    self._gauges.setdefault((device, unit), _Gauge(path, top, unit, is_on_device))

    def _written(self) -> Written | None:
        """Until the first sandbox stands, the supervisor writes for the worker: it makes a copy."""
        pid = self._worker.start.pid
        found = written_by(pid or os.getpid(), with_descendants=bool(pid))
        if found is None:
            return None
        known = self._by_step.get(pid or 0, Written())
        self._by_step[pid or 0] = Written(*map(max, known, found))
        return Written(*map(sum, zip(*self._by_step.values(), strict=True)))

    def _is_filling(self, gauge: _Gauge, room: Room, written: Written | None) -> bool:
        count = (written.to_disks if gauge.is_on_device else written.anywhere) if written else 0
        is_files = gauge.unit == "files"
        lost, little = gauge.free - room.free, FEW_FILES if is_files else LITTLE_BYTES
        if room.free <= self._line(gauge, room) and lost >= little:
            share = lost * GUILTY_SHARE
            # Where the kernel does not say who wrote, the drive is worth more than the worker.
            is_writer = not is_files and (not written or count - gauge.written >= share)
            if is_writer or self._has_made(gauge, share):
                return True
            gauge.free = -1
        if room.free >= min(gauge.free, 2 * room.reserve):
            gauge.free, gauge.written, gauge.since_ns = room.free, count, time.time_ns()
        seconds = (room.free - self._line(gauge, room)) / (
            FILES_A_SECOND if is_files else BYTES_A_SECOND
        )
        shortest = SHORTEST_PAUSE if room.free < gauge.last_free else PAUSE_AT_REST
        self.pause, gauge.last_free = min(self.pause, max(seconds, shortest)), room.free
        return False

    @staticmethod
    def _line(gauge: _Gauge, room: Room) -> int:
        return min(gauge.free // 2, room.reserve)

    def _has_made(self, gauge: _Gauge, share: float) -> bool:
        """Looks for what the kernel's counts miss: empty files, and space that is only claimed."""
        worker, total = self._worker, 0
        own = worker.request.home.worker(worker.start.task or 0)
        device = os.stat(own if gauge.unit == "windows" else gauge.path).st_dev
        deadline = time.monotonic() + SEARCH_SECONDS
        for top in (own, *(self._folders or ())):
            for path, info in _entries(top, skip=worker.request.home.root):
                if info.st_dev == device and info.st_ctime_ns >= gauge.since_ns - _CLOCK_TICK_NS:
                    if gauge.unit == "files":
                        total += 1
                    elif top == own or _is_only_claimed(path, info):
                        total += info.st_blocks * 512
                if total >= share:
                    return True
                if time.monotonic() > deadline:
                    return gauge.unit == "files" and total >= FEW_FILES
        return False

    def _error(self, gauge: _Gauge, free: int) -> str:
        request, task = self._worker.request, self._worker.start.task
        way_out = messages.REMOVE_WHAT_IT_WROTE()
        has_own_folder = os.path.isdir(work := request.home.worker(task or 0, "work"))
        with suppress(OSError):
            if has_own_folder and (
                gauge.unit == "windows" or os.stat(work).st_dev == os.stat(gauge.path).st_dev
            ):
                way_out = messages.REMOVE_THE_TASK(task=task)
        if gauge.unit == "files":
            return messages.DRIVE_NEARLY_OUT_OF_FILES(
                drive=gauge.drive, count=free, way_out=way_out
            )
        if gauge.unit == "windows":
            return messages.WINDOWS_DRIVE_NEARLY_FULL(
                drive=gauge.drive, mib=free >> 20, way_out=way_out
            )
        return messages.DRIVE_NEARLY_FULL(drive=gauge.drive, mib=free >> 20, way_out=way_out)


def _entries(top: str, skip: str) -> Iterator[tuple[str, os.stat_result]]:
    folders = [top]
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    yield entry.path, entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False) and entry.path != skip:
                        folders.append(entry.path)


def _is_only_claimed(path: str, info: os.stat_result) -> bool:
    """Whether a file has space but no data, as `fallocate` leaves it."""
    if not (stat.S_ISREG(info.st_mode) and info.st_blocks):
        return False
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
            file.seek(0, os.SEEK_DATA)
    except OSError as error:
        return error.errno == errno.ENXIO
    return False
