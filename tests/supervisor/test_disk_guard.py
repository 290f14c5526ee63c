"""A runaway worker is stopped while the user can still save a file."""

import os
import shutil
import subprocess

import pytest

from tests.support.box import eventually
from tests.support.scenes import GATE, open_gate
from tests.support.wsl.bridge import install_wslpath

pytestmark = pytest.mark.root
MIB = 1024**2
RUNAWAY = "for i in $(seq 400); do head -c 512K /dev/urandom >>{}; sleep .02; done"


@pytest.fixture
def small(box):
    """Makes a drive of 48 MiB at a folder."""
    mounted = []

    def mount(folder, options="size=48m"):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", f"{options},mode=700", "none", folder], check=True
        )
        mounted.append(folder)
        return folder

    yield mount
    box.cli("shutdown")
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)


def free(folder):
    return shutil.disk_usage(folder).free


@pytest.mark.parametrize(
    "script",
    [RUNAWAY.format("log"), "for i in $(seq 99); do fallocate -l 1M $i; sleep .02; done"],
    ids=["written", "claimed"],
)
def test_a_command_is_stopped_before_it_fills_its_folders_drive(box, small, script):
    small(box.project)
    worker = box.finish(script)
    assert (worker["state"], f"disk at {box.project}," in worker["error"]) == ("failed", True)
    assert (free(box.project) > MIB, box.sandboxed()) == (True, [])


def test_a_drive_below_a_writable_path_is_kept_from_running_out_of_files(box, small):
    drive = small(box.root / "out/drive", "size=48m,nr_inodes=2000")
    script = f"cd {drive}; for i in $(seq 99); do touch $(seq -f $i-%g 40); sleep .02; done"
    assert "more files" in box.finish(script, rw=[str(drive.parent)])["error"]
    assert os.statvfs(drive).f_favail


@pytest.mark.parametrize("name", ["seen.bin", "ignored.log"])
def test_recording_a_runaway_leaves_room_and_pruning_gives_the_rest_back(box, small, name):
    small(box.home)
    subprocess.run(["git", "init", "-q", box.project], check=True)
    (box.project / ".gitignore").write_text("*.log\n")
    worker = box.finish(f"echo kept >note; {RUNAWAY.format(name)}", snapshot=True)
    assert (worker["state"], free(box.home) > MIB) == ("failed", True)
    assert "+kept" in box.cli("diff", 1).stdout
    drop, prune = worker["error"].partition("back: ")[2].split("; ")
    box.cli(*drop.split()[1:])
    box.cli(*prune.split()[1:], "--yes")
    assert free(box.home) > 40 * MIB


def test_a_copy_that_does_not_fit_leaves_room(box, small):
    small(box.home)
    for number in range(120):
        (box.project / str(number)).write_bytes(os.urandom(MIB // 4))
    box.cli("run", "--snapshot", "--", "true", code=None)
    assert free(box.home) > MIB


def test_a_worker_that_writes_little_goes_on_while_another_program_fills_the_drive(box, small):
    small(box.project)
    (box.project / "old").write_bytes(bytes(40 * MIB))
    worker = box.start(f"for i in $(seq 15); do echo $i; echo >>log; sleep .04; done; {GATE}")
    for step in range(1, 8):
        box.await_output(worker, str(2 * step))
        (box.project / f"mine{step}").write_bytes(bytes(MIB))
    open_gate(box)
    assert box.call("worker.wait", id=worker)["state"] == "done"


def test_on_wsl_the_windows_drive_that_holds_the_disk_is_watched(box, small):
    drive = small(box.root / "drives/d")
    install_wslpath(box.bin, "Ubuntu", drive.parent)
    entries = {"Ubuntu-22.04": r"C:\wsl", "Ubuntu": r"\\?\D:\wsl", "Debian": r"E:\wsl"}
    entry = "HKEY_X\r\n    DistributionName    REG_SZ    {}\r\n    BasePath    REG_SZ    {}\r\n"
    (box.root / "registry").write_text("".join(entry.format(*it) for it in entries.items()))
    box.script("reg.exe", f"cat {box.root}/registry")
    # The test plays WSL, whose disk grows on Windows' drive by what is written inside.
    worker = box.start(RUNAWAY.format("log"))
    with open(drive / "ext4.vhdx", "wb", 0) as disk:

        def has_ended():
            if (log := box.project / "log").exists() and free(drive) > 2 * MIB:
                disk.write(bytes(min(MIB, max(0, log.stat().st_size - disk.tell()))))
            return box.call("worker.status", id=worker)["state"] != "running"

        eventually(has_ended)
    assert "Windows' drive D:" in box.call("worker.wait", id=worker)["error"]
