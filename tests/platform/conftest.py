import pytest

from tests.support.wsl.bridge import install_wslpath


@pytest.fixture
def wsl(box):
    """Makes `box` look like the inside of WSL. Returns the folder that is Windows' C: drive.

    Its wsl.exe logs its arguments in `calls`, and runs what follows `--exec`.
    """
    drive = box.root / "drives/c"
    system = drive / "Windows/System32"
    system.mkdir(parents=True)
    (drive / "Users/张三").mkdir(parents=True)
    install_wslpath(box.bin, "Ubuntu-24.04", drive.parent)
    programs = {
        "wsl.exe": f'echo "$@" >>{drive}/calls; shift 3; exec "$@"',
        "cmd.exe": r"printf '%s\r\n' 'C:\Users\张三' | iconv -f UTF-8 -t UTF-16LE",
    }
    for name, script in programs.items():
        box.script(name, script).rename(system / name)
    return drive
