"""Drives that behave unlike Linux's own. Import a fixture by name, and mark the test `root`."""

import os
import subprocess

import pytest


@pytest.fixture
def caseless(tmp_path):
    """An empty drive that ignores letter case and keeps no modes, as `/mnt/c` does.

    It is exFAT, so it has no symlinks or hard links either.
    """

    def run(*command):
        env = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True)
        return done.stdout.strip()

    image, drive = tmp_path / "caseless.img", tmp_path.resolve() / "caseless"
    drive.mkdir()
    run("truncate", "--size", "64M", image)
    run("mkfs.exfat", image)
    loop = run("losetup", "--find", "--show", image)
    try:
        run("mount.exfat-fuse", loop, drive)
    finally:
        run("losetup", "--detach", loop)  # The kernel frees the device once it is unmounted.
    yield drive
    run("umount", "--lazy", drive)
