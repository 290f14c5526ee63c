"""What a run was made with: the versions, the machine and the user."""

import getpass
import json
import os
import platform
import re
import subprocess
import textwrap
import time
from pathlib import Path

import psutil

import agent_box

from .peers import pueue, srt, supervisord


def describe():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    text = (
        f"agent-box {agent_box.__version__} on Python {platform.python_version()}, "
        f"{_says('bwrap')}, {_says(pueue.CLIENT)}, supervisord {_says(supervisord.DAEMON)}, "
        f"sandbox-runtime {json.loads(srt.MANIFEST.read_text())['version']} "
        f"on Node.js {_says(srt.NODE)}. "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, "
        f"{os.cpu_count()} cores of {processor[1] if processor else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB. "
        f"Run on {time.strftime('%Y-%m-%d')} as "
        f"{f'an ordinary user ({getpass.getuser()})' if os.getuid() else 'root'}, "
        f"starting at a load average of {os.getloadavg()[0]:.2f}."
    )
    return textwrap.fill(text, 100, break_on_hyphens=False)


def _says(program):
    return subprocess.check_output([program, "--version"], text=True).strip()
