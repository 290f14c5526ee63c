"""Asks git for the user's settings in one project, so that every kind of include works."""

import os
import subprocess
from typing import NamedTuple

from .carried import User
from .disk import Disk, Memory
from .repository import find_repository

GIT_SECONDS = 10

_SYSTEM_FILE = "/etc/gitconfig"


class Setting(NamedTuple):
    scope: str
    origin: str  # the file that holds it
    key: str
    value: str | None  # None for a key that stands alone, which means true


class Answer(NamedTuple):
    settings: tuple[Setting, ...] = ()
    error: str | None = None


_answers = Memory[Answer]()


def ask_git(bwrap: str, git: str, user: User, project: str) -> Answer:
    """The system's and the user's settings as they apply in `project`. Blocks the first time."""
    who = (git, user.home, *_own_files(user))
    answer = _answers.get(who, lambda disk: _ask(disk, bwrap, git, user, None))
    if any(setting.key.startswith("includeif.") for setting in answer.settings):
        return _answers.get((*who, project), lambda disk: _ask(disk, bwrap, git, user, project))
    return answer


def _own_files(user: User) -> list[str]:
    if chosen := user.named("GIT_CONFIG_GLOBAL"):
        return [chosen]
    return [user.find(".config/git/config"), user.usual(".gitconfig")]


def _ask(disk: Disk, bwrap: str, git: str, user: User, project: str | None) -> Answer:
    texts = [disk.read(disk.follow(path).real) for path in (_SYSTEM_FILE, *_own_files(user))]
    if not any(texts[1:]) and "[filter" not in texts[0]:
        return Answer()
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
    argv += ["--chdir", project or "/", git, "config", "--list", "--show-scope", "--show-origin"]
    try:
        done = subprocess.run(
            [*argv, "-z"],
            env=env,
            input=b"ref: refs/heads/main\n",
            capture_output=True,
            timeout=GIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        disk.distrust()
        return Answer(error=f"git gave no answer in {GIT_SECONDS} s")
    if done.returncode:
        disk.distrust()
        return Answer(error=done.stderr.decode(errors="replace").strip()[-300:])
    settings = _parse(os.fsdecode(done.stdout))
    for _, origin, key, value in settings:
        if value and key.startswith("include") and key.endswith(".path"):
            disk.read(disk.follow(os.path.join(os.path.dirname(origin), user.expand(value))).real)
    return Answer(settings)


def _parse(output: str) -> tuple[Setting, ...]:
    fields = output.split("\0")
    found = []
    for scope, origin, entry in zip(fields[0::3], fields[1::3], fields[2::3], strict=False):
        key, has_value, value = entry.partition("\n")
        if scope in ("system", "global"):
            path = origin.removeprefix("file:")
            found.append(Setting(scope, path, key, value if has_value else None))
    return tuple(found)
