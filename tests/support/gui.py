"""Sets the scene for the window: a stub agent, and a user's environment in this process."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

STUB = Path(__file__).with_name("stub_claude.py")
# Variables of the person running the tests that would steer the window.
FOREIGN = (
    *("AGENT_BOX_VIA", "AGENT_BOX_DISTRO", "AGENT_BOX_LANG"),
    *("LC_ALL", "LC_MESSAGES", "XDG_DATA_HOME"),
)

WORKING = [
    ["think", "The retry loop looks wrong."],
    ["plan", ["completed", "Read the code"], ["in_progress", "Run the tests"]],
    ["spend", 1200, 300],
    ["write", "notes.txt", "half-way\n"],
    ["tool", "Bash", "pytest -q", "running"],
    ["hold"],
    ["report", "All green."],
]


def install_agent(box, plays):
    box.script("claude", STUB.read_text())
    (box.bin / "plays.json").write_text(json.dumps({"work": WORKING} | plays))


def create_profile(box, name="work", **params):
    params = {"agent_type": "cc", "path": box.env["PATH"]} | params
    return box.call("profile.create", name=name, **params)


def commit_project(box, folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    identity = (["config", "user.name", "Test"], ["config", "user.email", "test@example.com"])
    for args in (["init"], *identity, ["add", "."], ["commit", "-m", "First"]):
        subprocess.run(["git", *args], cwd=folder, env=box.env, check=True, capture_output=True)


def insert_sessions(box, count):
    """Ended launches, as a long-time user has them. The supervisor must have made the table."""
    rows = (
        ("work", "cc", f"/srv/projects/app{n % 40}", "新会话", "2026-01-05 09:00:00", n % 3)
        for n in range(count)
    )
    with closing(sqlite3.connect(box.home / "sessions.db", timeout=30)) as db, db:
        db.executemany(
            "INSERT INTO sessions (profile, agent_type, cwd, mode, launched_at, exited_at, "
            "exit_code) VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)",
            rows,
        )
