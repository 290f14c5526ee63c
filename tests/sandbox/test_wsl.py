"""WSL's layout, staged in a mount namespace of the test's own."""

import subprocess

import pytest

from tests.support.box import AGENT_BOX

pytestmark = pytest.mark.root

STAGE = """
    mount -t tmpfs tmpfs /mnt && mount -t tmpfs tmpfs /run
    mkdir -p /mnt/wsl /mnt/wslg/distro /mnt/c/npm /mnt/c/project /run/WSL etc work
    echo nameserver 127.0.0.9 >/mnt/wsl/resolv.conf
    touch /mnt/wsl/other /mnt/wslg/distro/root /mnt/c/private /run/WSL/1_interop
    printf '#!/bin/sh\\necho windows\\n' >/mnt/c/npm/tool && chmod +x /mnt/c/npm/tool
    mount -t tmpfs tmpfs work && cp -a /etc work/etc && mount --bind work/etc /etc
    ln -sf /mnt/wsl/resolv.conf /etc/resolv.conf
    PATH=/mnt/c/npm:$PATH
    cd /mnt/c/project
"""


@pytest.fixture
def in_wsl(box):
    def run(script):
        script = f"set -e; {STAGE}\nbox={AGENT_BOX}\n{script}"
        command = ["unshare", "--mount", "sh", "-c", script]
        done = subprocess.run(command, env=box.env, cwd=box.root, capture_output=True, text=True)
        assert done.returncode == 0, done
        return done.stdout

    return run


def test_dns_works_and_the_rest_of_mnt_and_run_is_absent(in_wsl):
    probe = "sh -c 'cat /etc/resolv.conf; find /mnt /run -type f 2>/dev/null | sort'"
    runs = (f"$box run {options} -- {probe}" for options in ("--net host", "", "--ro /mnt"))
    outside, inside, private, wide = in_wsl("; echo --; ".join([probe, *runs])).split("--\n")
    assert "/run/WSL/1_interop" in outside
    assert "/mnt/wslg/distro/root" in outside
    assert inside == "nameserver 127.0.0.9\n/mnt/wsl/resolv.conf\n"
    assert private.splitlines() == [
        *("nameserver 127.0.0.1", "/mnt/wsl/resolv.conf"),
        *("/run/agent-box/added-certificates.pem", "/run/agent-box/gitconfig"),
    ]
    assert "/mnt/c/private" in wide
    assert "wslg" not in wide


def test_a_windows_shim_is_passed_over(box, in_wsl):
    linux = f"printf '#!/bin/sh\\necho linux\\n' >{box.bin}/tool; chmod +x {box.bin}/tool"
    said = in_wsl(f"tool; $box run -- tool 2>&1 || echo $?; {linux}; $box run --ro /mnt/c -- tool")
    outside, refusal, code, inside = said.splitlines()
    assert (outside, code, inside) == ("windows", "127", "linux")
    assert "/mnt/c/npm/tool belongs to Windows" in refusal


def test_doctor_names_a_windows_shim_in_place_of_an_agent(in_wsl):
    said = in_wsl("cp /mnt/c/npm/tool /mnt/c/npm/claude; PATH=/mnt/c/npm:/usr/bin $box doctor || :")
    assert "FAIL  cc          /mnt/c/npm/claude belongs to Windows" in said
