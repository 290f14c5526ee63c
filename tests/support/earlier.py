"""What each version of the earlier launcher left on disk."""

import sqlite3
from contextlib import closing

SESSIONS = """
    CREATE TABLE sessions (id INTEGER PRIMARY KEY AUTOINCREMENT, profile TEXT NOT NULL,
        agent_type TEXT NOT NULL, cwd TEXT, mode TEXT, pid INTEGER, launched_at TEXT NOT NULL,
        exited_at TEXT, exit_code INTEGER)
"""
PROFILES = """
    CREATE TABLE profiles (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        agent_type TEXT NOT NULL, display_name TEXT NOT NULL DEFAULT '',
        description TEXT NOT NULL DEFAULT '', provider_ref TEXT, {prompt} TEXT,
        created_at TEXT NOT NULL DEFAULT (datetime('now')))
"""
ADD_SESSION = "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"

# Profile: its type, its program, and each login file with where the agent must find it.
LOGINS = {
    "决策者": (
        "cc",
        "claude",
        {
            "dot-claude/.credentials.json": ".claude/.credentials.json",
            "dot-claude.json": ".claude/.claude.json",
            "dot-agents/skills/a/SKILL.md": ".agents/skills/a/SKILL.md",
        },
    ),
    "coder": ("codex", "codex", {"dot-codex/auth.json": ".codex/auth.json"}),
    "007": ("hermes", "hermes", {"dot-hermes/.env": ".hermes/.env"}),
    "open": (
        "opencode",
        "opencode",
        {
            "dot-opencode/opencode.jsonc": ".config/opencode/opencode.jsonc",
            "dot-opencode-data/auth.json": ".local/share/opencode/auth.json",
        },
    ),
}
DESCRIPTION = "[WIP] 主力"

# The history as agent-box must show it, oldest first.
HISTORY = [
    (
        1,
        "决策者",
        "cc",
        "/srv/项目",
        "新会话",
        101,
        "2025-06-01 08:00:00",
        "2025-06-01 09:00:00",
        0,
    ),
    (2, "coder", "codex", "/srv/b", "继续上次", 102, "2025-06-02 08:00:00", None, None),
    (5, "gone", "cc", None, "新会话", 103, "2025-06-03 08:00:00", "2025-06-03 08:00:01", -1),
]


def database(path):
    db = sqlite3.connect(path, isolation_level=None)
    db.execute("PRAGMA journal_mode = WAL")
    return db


def lay_out(home, version):
    """Fill `home` as version 0.4, 0.5 or 1.9 would have."""
    types = {} if version == "0.4" else {"cc": "claude"}
    modes = {"新会话": "new", "继续上次": "resume"} if version == "1.9" else {}
    files = {"config/models.json": "{}", "gui-settings.json": "{}", "history": "launch coder\n"}
    for name, (agent_type, _, logins) in LOGINS.items():
        files |= {f"profiles/{name}/{path}": f'"{name} {path}"\n' for path in logins}
        meta = f"name: {name}\nagent_type: {agent_type}\ndescription: {DESCRIPTION}\npreset: \n"
        if version != "1.9":
            files[f"profiles/{name}/meta.yaml{'' if version == '0.4' else '.migrated'}"] = meta
    if version == "0.5":
        files["sessions.db.migrated"] = "kept as it is"
    for path, text in files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(text)

    with closing(database(home / ("sessions.db" if version == "0.4" else "agent-box.db"))) as db:
        db.execute(SESSIONS)
        for number, profile, kind, cwd, mode, *rest in HISTORY:
            row = (number, profile, types.get(kind, kind), cwd, modes.get(mode, mode), *rest)
            db.execute(ADD_SESSION, row)
        if version != "0.4":
            db.execute(
                PROFILES.format(prompt="claude_md_ref" if version == "0.5" else "prompt_ref")
            )
            for name, (kind, _, _) in LOGINS.items():
                db.execute(
                    "INSERT INTO profiles (name, agent_type, description) VALUES (?, ?, ?)",
                    (name, types.get(kind, kind), DESCRIPTION),
                )


def snapshot(folder):
    """Every file below `folder`, with its content and the time it was written."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}
