"""What each agent keeps where, and so what a task gets of it.

A pattern is `FOLDER/NAME`: one of the agent's folders in the profile, and an entry directly in it.
An entry that no pattern names is a setting, and each task gets a copy of it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase


def _in(folder: str, names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for name in names.split())


_HISTORY = _in("*", "*.jsonl *.db *.db-* *.sqlite*")
_LEFTOVERS = _in(
    "*",
    "log logs *.log debug telemetry tmp cache backups *.backup* *.corrupted* *.pid *.sock .new-* "
    "*.lock *.lock.* locks shell[-_]snapshots",
)


@dataclass(frozen=True)
class Layout:
    # Folders of conversations and memories, which the tasks of one project share.
    of_project: Sequence[str] = ()
    # More of a conversation. Each task has its own, and that outlasts a prune.
    history: Sequence[str] = ()
    # What else may tell of other work. No task is given it.
    leftovers: Sequence[str] = ()
    # Settings that the patterns above would take for something else.
    settings: Sequence[str] = ()
    # Settings that the agent makes anew when they are missing, and that are too large to keep.
    unpacked: Sequence[str] = ()
    # Of `history`: a task's begins with the profile's accounts, and with no other conversation.
    databases: Sequence[str] = ()
    # Programs below a folder in `of_project`, which one task must not leave for the next.
    programs: Sequence[str] = ()
    # A project's memories in the profile. `{slug}` is its path, with dashes for all punctuation.
    memories: str = ""
    # Files with tokens that the agent renews. These patterns may lead into a subfolder.
    logins: Sequence[str] = ()
    # What the agent creates while it renews a login, and then removes. `{stem}` is the login's.
    locks: Sequence[str] = ()
    # Files that it locks with `flock` instead.
    lock_files: Sequence[str] = ()

    def is_history(self, entry: str) -> bool:
        return matches(entry, (*self.history, *_HISTORY)) and not matches(entry, self.of_project)

    def is_setting(self, entry: str) -> bool:
        if matches(entry, (*self.settings, *self.unpacked, *self.logins)):
            return True
        others = (*self.of_project, *self.history, *_HISTORY, *self.leftovers, *_LEFTOVERS)
        return not matches(entry, others)


def matches(path: str, patterns: Iterable[str]) -> bool:
    """A `*` never stands for a slash."""
    return any(path.count("/") == it.count("/") and fnmatchcase(path, it) for it in patterns)


LAYOUTS = {
    "cc": Layout(
        of_project=_in("dot-claude", "projects agent-memory"),
        history=_in("dot-claude", "file-history plans tasks todos"),
        leftovers=_in(
            "dot-claude",
            "sessions session-env paste-cache image-cache uploads downloads ide teams jobs daemon "
            "usage-data stats-cache.json rm-guard feedback* dump-prompts traces transcripts",
        ),
        memories="dot-claude/projects/{slug}/memory",
        logins=("dot-claude/.credentials.json",),
        locks=("dot-claude/.oauth_refresh.lock",),
    ),
    "codex": Layout(
        of_project=_in("dot-codex", "sessions archived_sessions memories"),
        leftovers=_in(
            "dot-codex",
            "thread-writer-locks packages app-server* worktrees generated_images attachments "
            "memories_* sqlite history.*",
        ),
        unpacked=("dot-codex/.tmp",),
        logins=_in("dot-codex", "auth.json .credentials.json"),
    ),
    "opencode": Layout(
        history=_in("dot-opencode-data", "storage plans"),
        leftovers=("dot-opencode-data/*", "dot-opencode-state/*"),
        settings=(
            *("dot-opencode/bun.lock", "dot-opencode-data/bin"),
            *_in("dot-opencode-state", "model.json kv.json"),
        ),
        unpacked=("dot-opencode/node_modules",),
        databases=("dot-opencode-data/opencode*.db",),
        logins=_in("dot-opencode-data", "auth.json mcp-auth.json"),
    ),
    "hermes": Layout(
        of_project=_in("dot-hermes", "memories sessions"),
        leftovers=_in(
            "dot-hermes",
            "checkpoints cron pastes images *_cache sandboxes spawn-trees session-exports pending "
            "moa-traces browser_* chrome-debug profiles state state-snapshots state.db* kanban "
            "plans processes.json .hermes_history gateway* hindsight byterover whatsapp",
        ),
        databases=("dot-hermes/state.db",),
        logins=_in("dot-hermes", "auth.json .anthropic_oauth.json mcp-tokens/*.json"),
        lock_files=("dot-hermes/auth.lock",),
    ),
    "dsh": Layout(
        of_project=("dot-dsh/sessions",),
        history=_in("dot-dsh", "storages attachments"),
        unpacked=("dot-dsh/cache",),
    ),
    "gemini": Layout(
        of_project=("dot-gemini/tmp",),
        history=_in("dot-gemini", "history projects.json"),
        programs=("dot-gemini/tmp/bin",),
        logins=_in("dot-gemini", "oauth_creds.json mcp-oauth-tokens.json gemini-credentials.json"),
    ),
    "qwen": Layout(
        of_project=_in("dot-qwen", "projects memories"),
        history=_in("dot-qwen", "file-history plans todos"),
        leftovers=_in("dot-qwen", "sessions usage history ide insights arena"),
        memories="dot-qwen/projects/{slug}/memory",
        logins=_in("dot-qwen", "oauth_creds.json mcp-oauth-tokens.json"),
        locks=("dot-qwen/oauth_creds.lock",),
    ),
    "copilot": Layout(
        of_project=("dot-copilot/session-state",),
        leftovers=_in("dot-copilot", "*history* ide crash-context"),
        unpacked=("dot-copilot/cache",),
        logins=("dot-copilot/mcp-oauth-config/*.json",),
    ),
    # Of any other agent, only the names that agents commonly use are known.
    "acp": Layout(
        history=_in(
            "*",
            "session* *history* chats conversations threads transcripts projects projects.json "
            "workspaces.json memory memories checkpoints plans todos storage",
        ),
        leftovers=_in("*", "snapshot snapshots tool-output"),
        databases=_in("*", "*.db *.sqlite *.sqlite3"),
        logins=_in("*", "*auth*.json *cred*.json *token*.json credentials/*.json"),
        locks=_in("*", "{stem}.json.lock oauth/{stem}.lock"),
    ),
}
