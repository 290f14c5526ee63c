"""On Windows these commands work on WSL's state, and keep none of their own."""

import json

import pytest

from tests.support.wine import Windows

pytestmark = pytest.mark.wine


def test_launch_and_login_hand_over_to_wsl(box):
    box.cli("create", "工作", "--type", "cc")
    box.script("claude", 'printf "%s|" "$PWD" "$KEY" "$@"; exit 7')
    with Windows(box) as windows:
        # The stand-in has no WSLENV, so this shows only that the value is not sent as an argument.
        windows.distros["Ubuntu"]["KEY"] = "k"
        (windows.drive / "my project").mkdir()
        flags = ["--cwd", r"D:\my project", "--id-file", r"D:\id", "--env", "KEY"]
        done = windows.cli("cc", *flags, "工作", "--help", 'a "b"', env={"KEY": "x"}, code=7)
        assert done.stdout.split("|") == [f"{windows.drive}/my project", "k", "--help", 'a "b"', ""]
        assert (windows.drive / "id").read_text() == "1\n"
        assert windows.cli("login", "工作", code=7).stdout.endswith("|auth|login|")


def test_profiles_and_sessions_go_through_the_relay(box):
    with Windows(box) as windows:
        windows.cli("create", "work", "--type", "dsh", "--ro", "D:\\")
        windows.cli("profile", "edit", "work", "--env", "A=1")
        [info] = json.loads(windows.cli("list", "--json").stdout)
        assert info == box.json("show", "work")
        assert (list(info["env"]), info["options"]["ro"][0].rstrip("/")) == (
            ["A"],
            str(windows.drive),
        )
        assert "A=********" in windows.cli("show", "work").stdout
        worker = box.finish("true")["id"]
        assert f"#{worker}" in windows.cli("sessions").stdout
        windows.cli("delete", "work", "--yes")
    assert box.json("list") == []
