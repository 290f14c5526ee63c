"""Asks git for the user's settings in one project, so that every kind of include works."""

import os
import subprocess
from typing import NamedTuple

from agent_box.text.messages import user_setup as messages

from .disk import Disk, DiskCache
from .git_spellings import linked_spellings
from .repository import find_repository
from .user_setup import UserPaths

GIT_SECONDS = 10

_SYSTEM_FILE = "/etc/gitconfig"


class Setting(NamedTuple):
    scope: str
    origin: str  # the file that holds it
    key: str
    value: str | None  # None for a key that stands alone, which means true


class GitSettings(NamedTuple):
    settings: tuple[Setting, ...] = ()
    error: str | None = None


_cache = DiskCache[GitSettings]()


def ask_git(bwrap: str, git: str, user: UserPaths, project: str, cwd: str) -> GitSettings:
    """The system's and the user's settings as they apply in `project`. Blocks the first time.

    `project` is a real path, and `cwd` is the working directory as the request spelt it.
    """
    who = (git, user.home, *_own_files(user))
    general = _cache.get(who, lambda disk: _ask(disk, bwrap, git, user))
    keys = [it.key for it in general.settings if it.key.startswith("includeif.")]
    if not keys:
        return general

    def in_project(disk: Disk) -> GitSettings:
        # Git also tries the real path, so a spelling through links can only add included files.
        spellings = linked_spellings(disk, user, project, cwd, keys) or [project]
        results = [_ask(disk, bwrap, git, user, project, spelling) for spelling in spellings]
        return max(results, key=lambda result: len(result.settings))

    return _cache.get((*who, project, cwd, user.named("PWD")), in_project)


def _own_files(user: UserPaths) -> list[str]:
    if chosen := user.named("GIT_CONFIG_GLOBAL"):
        return [chosen]
    return [user.find(".config/git/config"), user.usual(".gitconfig")]


def _ask(
    disk: Disk, bwrap: str, git: str, user: UserPaths, project: str | None = None, pwd: str = "/"
) -> GitSettings:
    """Runs git in `pwd`, which leads to `project`. With no project, no condition is met."""
    texts = [disk.read(disk.follow(path).real) for path in (_SYSTEM_FILE, *_own_files(user))]
    if not any(texts[1:]) and "[filter" not in texts[0]:
        return GitSettings()
    # A worker may have written the project's `.git`, so git reads it with no network or writes.
    argv = [bwrap, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
    argv += ["--dev-bind", "/dev/null", "/dev/null"]
    env = {"HOME": user.home, "XDG_CONFIG_HOME": user.find(".config"), "LC_ALL": "C"}
    if chosen := user.named("GIT_CONFIG_GLOBAL"):
        env["GIT_CONFIG_GLOBAL"] = chosen
    if project is None:
        env["GIT_DIR"] = "/dev/null"
    elif disk.mode(f"{project}/.git"):
        if found := find_repository(disk, project):
            disk.read(f"{found.common_dir}/config")
            disk.read(f"{found.git_dir}/HEAD")
    elif not any(path.startswith(f"{project}/") for path in (git, *_own_files(user))):
        # An empty repository stands in for the one that `git init` would make there.
        argv += ["--tmpfs", project, "--file", "0", f"{project}/.git/HEAD"]
        argv += ["--dir", f"{project}/.git/objects", "--dir", f"{project}/.git/refs"]
    argv += ["--chdir", pwd, git, "config", "--list", "--show-scope", "--show-origin"]
    try:
        done = subprocess.run(
            [*argv, "-z"],
            env=env,
            input=b"ref: refs/heads/main\n",
            capture_output=True,
            timeout=GIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        disk.mark_uncacheable()
        return GitSettings(error=messages.GIT_SETTINGS_TIMED_OUT(seconds=GIT_SECONDS))
    if done.returncode:
        disk.mark_uncacheable()
        return GitSettings(error=done.stderr.decode(errors="replace").strip()[-300:])
    settings = _parse(os.fsdecode(done.stdout))
    for _, origin, key, value in settings:
        if value and key.startswith("include") and key.endswith(".path"):
            disk.read(disk.follow(os.path.join(os.path.dirname(origin), user.expand(value))).real)
    return GitSettings(settings)


def _parse(output: str) -> tuple[Setting, ...]:
    fields = output.split("\0")
    found = []
    for scope, origin, entry in zip(fields[0::3], fields[1::3], fields[2::3], strict=False):
        key, has_value, value = entry.partition("\n")
        if scope in ("system", "global"):
            path = origin.removeprefix("file:")
            found.append(Setting(scope, path, key, value if has_value else None))
    return tuple(found)
