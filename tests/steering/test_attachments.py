"""`--attach`. The stub agent reports the prompt that it got."""

import json
import os
import re

import pytest

from agent_box.core.agents import agent_for
from agent_box.core.agents.attachments import MAX_INLINE_BYTES
from agent_box.core.agents.base import Job
from agent_box_supervisor.requests.attachments import Attachment, keep
from tests.support.images import count_images, png

KEPT = "~/.agent-box/workers/1/attachments"


def named(worker):
    return re.findall("^/.*", worker["report"], re.MULTILINE)


@pytest.mark.parametrize("place", [(), ("--worktree",), ("--no-snapshot",), ("--scratch",)])
def test_the_agent_reads_it_in_later_turns_too_and_it_is_in_no_diff(box, project, place):
    (file := box.user_home / "notes.txt").write_text("as it was")
    first = box.json("run", *place, "--attach", file, "--check", f"test ! -e {KEPT}", "Look.")
    [path] = named(first)
    assert (first["state"], first["files"], first["check"]["passed"]) == ("done", [], True)
    assert box.events(1)[0]["attachments"] == ["notes.txt"]
    file.unlink()
    script = f"CALL 0 echo later >>{path}; cat {path}"
    assert box.json("continue", 1, script)["report"] == script
    assert box.events(2, kinds=["action"])[-1]["action"]["output"].endswith("\nas it was")
    assert sorted(os.listdir(project)) == [".git", "a.txt", "src"]


def test_names_are_made_plain_and_an_image_is_known_by_its_content(box, project):
    files = {
        "a/My shot, $(1).PNG": png(),
        "b/My shot, $(1).PNG": b"text",
        "a/截图": png(),
        "b/截图": png(),
    }
    for name, data in files.items():
        (box.root / name).parent.mkdir(exist_ok=True)
        (box.root / name).write_bytes(data)
    box.cli("run", "Begin.")
    worker = box.json("continue", 1, *(f"--attach={box.root / name}" for name in files))
    names = ["My_shot_1_.png", "My_shot_1_.PNG", "截图.png", "截图-2.png"]
    assert list(map(os.path.basename, named(worker))) == names
    assert re.findall('^@".*/(.*)"', worker["report"], re.MULTILINE) == [names[0], *names[2:]]
    assert "Attached: My shot, $(1).PNG" in box.cli("logs", 2).stdout


def test_a_windows_path_is_translated_inside_wsl(box, project):
    (box.root / "shot.png").write_bytes(png())
    box.script("wslpath", rf"""[ "$*" = '-u C:\Users\me\shot.png' ] && echo {box.root}/shot.png""")
    [path] = named(box.json("run", "--attach", r"C:\Users\me\shot.png", "Look."))
    assert path.endswith("/shot.png")
    assert r"WSL cannot see Z:\x.png" in box.cli("run", "--attach", r"Z:\x.png", "x", code=2).stderr


def test_what_cannot_be_attached_is_refused_before_anything_starts(box, project):
    (private := box.user_home / "private").write_text("mine")
    (project / "shot.png").symlink_to(private)
    (project / "shots").symlink_to(box.user_home)
    os.mkfifo(project / "pipe")
    with open(project / "huge", "wb") as file:
        file.truncate(2**40)
    for args, cause in {
        ("--attach=missing", "x"): "no file",
        ("--attach=src", "x"): "use --ro",
        ("--attach=pipe", "x"): "not a plain file",
        ("--attach=/dev/fd/3", "x"): "not a plain file",
        ("--attach=huge", "x"): "100 MiB",
        ("--attach=shot.png", "x"): "symbolic link",
        ("--attach=shots/private", "x"): "symbolic link",
        (*(f"--attach={number}" for number in range(21)), "x"): "At most 20",
        ("--attach=a.txt", "--slash", "/review"): "slash command",
        ("--attach=a.txt", "--", "true"): "agent",
    }.items():
        assert cause in box.cli("run", *args, code=2).stderr, args
    assert box.call("task.list")["tasks"] == []
    (box.user_home / "link").symlink_to(private)  # No worker can have made this one.
    assert named(box.json("run", "--attach", box.user_home / "link", "x"))


@pytest.mark.parametrize(
    ("takes_images", "shown", "warning"),
    [(True, 1, "only the path of large.png, because"), (False, 0, "takes no images")],
)
def test_the_user_hears_of_an_image_that_an_acp_agent_is_not_shown(
    tmp_path, takes_images, shown, warning
):
    files = {"small.png": png(), "large.png": png().ljust(MAX_INLINE_BYTES + 1), "a.txt": b"text"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    given = [Attachment(name, str(tmp_path / name), None) for name in files]
    job = Job("Look.", "/", "work", attached=keep(given, str(tmp_path / "kept"), inline=True))
    stream = agent_for("qwen").conversation(job)
    able = {"agentCapabilities": {"promptCapabilities": {"image": takes_images}}}
    stream.feed(json.dumps({"id": 1, "result": able}))
    [notice] = stream.feed(json.dumps({"id": 2, "result": {"sessionId": "s"}}))
    assert warning in notice["text"]
    assert count_images(json.loads(stream.outbox.splitlines()[-1])) == shown
