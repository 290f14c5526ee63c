"""scripts/install-windows.ps1 under real PowerShell, with stand-ins for Windows' own programs."""

import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.toolchains
ROOT = Path(__file__).parents[2]
# Each notes its arguments, and fails if they hold $FAILS.
NOTE = """echo "${0##*/} $*" >>"$HOME/calls"
case "${0##*/} $*" in *"$FAILS"*) exit 1 ;; esac"""
MAKE_VENV = '[ "$2" != venv ] || { mkdir -p "$3/Scripts"; cp "$0" "$3/Scripts/python.exe"; }'


@pytest.fixture
def install(box):
    box.script("wsl.exe", NOTE)
    box.script("py.exe", f"{NOTE}\n{MAKE_VENV}")

    def run(*args, fails="nothing at all"):
        (calls := box.user_home / "calls").write_text("")
        env = {
            "LOCALAPPDATA": f"{box.user_home}/My Local",
            "APPDATA": f"{box.user_home}/My Roaming",
            "FAILS": fails,
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "DOTNET_ROOT": f"{ROOT}/.tools/powershell/lib/dotnet",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        }
        script = ["-NoProfile", "-File", ROOT / "scripts/install-windows.ps1", *args]
        command = [ROOT / ".tools/powershell/bin/pwsh", *script]
        done = subprocess.run(command, env=box.env | env, input="", text=True, capture_output=True)
        return done, calls.read_text()

    return run


def test_it_installs_both_sides_and_then_upgrades_them(install):
    for is_first in (True, False):
        done, calls = install("-Distro", "Debian")
        assert (done.returncode, done.stderr) == (0, "")
        assert f"wsl.exe --distribution Debian --cd {ROOT} --exec sh scripts/install-user" in calls
        assert f"python.exe -m pip install --quiet --upgrade {ROOT}[gui]" in calls
        assert "agent-box-gui.exe" in calls
        assert "My Roaming/Microsoft/Windows/Start Menu/Programs/agent-box.lnk" in calls
        assert calls.endswith("-m agent_box doctor\n")
        assert ("-m venv" in calls) == is_first


@pytest.mark.parametrize(
    ("fails", "advice"),
    [
        ("-c true", "wsl --install"),
        ("command -v bwrap", "apt-get install -y bubblewrap"),
        ("python3 -c", "Ubuntu-24.04"),
        ("py.exe -c", "winget install"),
        ("install-user", "in WSL failed"),
        ("pip install", "close it"),
    ],
)
def test_what_is_missing_is_named_and_no_shortcut_is_made(install, fails, advice):
    done, calls = install(fails=fails)
    assert (done.returncode, advice in done.stderr, "shortcut" in calls) == (1, True, False)
