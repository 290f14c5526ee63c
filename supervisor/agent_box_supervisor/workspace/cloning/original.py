"""What is to be known of the user's repository, or of one of its submodules, in order to clone it.

An earlier worker may have written that repository's settings, so git reads it in a sandbox, and
what git says is checked before it is used as a path.
"""

import os
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within
from agent_box.core.host.repository import find_repository
from agent_box_protocol.errors import BoxError

from ...process.scripts import ScriptRunner
from ..git_scripts import failure, users_git_script

MAX_LISTING_BYTES = 64 * 1024 * 1024


def script(*names: str) -> list[str]:
    """The command that runs these scripts of this folder in one shell."""
    return users_git_script(*(f"cloning/{name}" for name in names))


_INSPECT = script("inspect.sh")
_REFUSALS = {
    3: "{folder} has no commit yet, and --worktree clones HEAD. Commit first.",
    4: "{subfolder} is not in the last commit of {folder}, which --worktree clones. Commit it, "
    "add --uncommitted, or start from {folder}.",
    5: "{folder} lacks the commit {revision}. If it borrows objects from another repository, "
    "run: git repack -a",
    6: "{folder} is unlocked with git-crypt, whose key is never copied into a clone. Run "
    "`git-crypt lock` first, or leave --worktree out.",
    7: "{folder}/.worktreeinclude is UTF-16 or not text, so git cannot read it. Save it as UTF-8.",
}


class MissingRevision(BoxError):
    """The repository does not have the commit or the branch that was asked for."""


class Project(NamedTuple):
    top: str
    common_dir: str  # its git metadata, which lies elsewhere for a linked worktree

    @property
    def readable(self) -> list[str]:
        """What a sandbox must show for git to work there."""
        return [self.top] if within(self.common_dir, self.top) else [self.top, self.common_dir]


class Ref(NamedTuple):
    name: str
    object: str
    target: str  # for a symbolic ref, such as origin/HEAD


class Submodule(NamedTuple):
    name: str
    path: str
    commit: str


@dataclass(frozen=True)
class Original:
    """Paths are relative to `folder`, and a folder's ends with a slash."""

    folder: str
    head: str
    branch: str | None  # the ref that the user has checked out
    refs: list[Ref]
    config: list[tuple[str, str]]  # the repository's own settings, secrets included
    changed: dict[str, str]  # what is uncommitted, with the two letters of `git status`
    marks: list[str]  # untracked files that make their folder an environment
    unwatched: list[str]  # tracked, but git was told not to look for changes
    ignored: list[str]
    wanted: list[str]  # untracked, and matched by .worktreeinclude
    submodules: list[Submodule]
    shallow: list[str]


def find_project(cwd: str, state_root: str) -> Project:
    """The repository that holds the real folder `cwd`. Blocks. Raises `BoxError` if none does."""
    top = cwd
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == "/":
            raise BoxError(
                "invalid",
                f"--worktree needs a git repository, and {cwd} is not in one. "
                "Run `git init` and commit, or leave --worktree out.",
            )
        top = os.path.dirname(top)
    found = find_repository(Disk(), top)
    project = Project(top, found.common_dir if found else f"{top}/.git")
    if any(within(path, state_root) for path in project):
        message = f"The repository of {cwd} is part of agent-box's own state. Name a project."
        raise BoxError("invalid", message)
    return project


async def inspect(
    scripts: ScriptRunner,
    project: Project,
    part: str = "",
    revision: str = "HEAD",
    *,
    subfolder: str = "",
    every_file: bool = False,
) -> Original:
    """`part` is a submodule's path with a slash. Raises `BoxError` if it cannot be cloned.

    With `every_file`, an untracked folder is listed file by file.
    """
    folder = f"{project.top}/{part}".rstrip("/")
    done = await scripts.run(
        [*_INSPECT, folder, revision, subfolder, "all" if every_file else "normal"],
        cwd=project.top,
        ro=project.readable,
        as_user=True,
        kept_bytes=MAX_LISTING_BYTES,
    )
    if refusal := _REFUSALS.get(done.exit_code):
        message = refusal.format(folder=folder, subfolder=subfolder, revision=revision)
        raise (MissingRevision if done.exit_code in (3, 5) else BoxError)("invalid", message)
    if done.exit_code:
        raise failure(f"--worktree could not read the repository {folder}", done.stderr)
    if len(done.stdout) >= MAX_LISTING_BYTES:
        raise BoxError(
            "invalid",
            f"The list of refs and untracked files in {folder} is over "
            f"{MAX_LISTING_BYTES >> 20} MiB. Add their folders to .gitignore.",
        )
    return _parse(folder, os.fsdecode(done.stdout))


def _parse(folder: str, listing: str) -> Original:
    sections: dict[str, list[str]] = defaultdict(list)
    for section in listing.rstrip("\0").split("\0\0"):
        name, *records = section.split("\0")
        sections[name] = records

    scoped = zip(sections["config"][::2], sections["config"][1::2], strict=True)
    config = [_setting(entry) for scope, entry in scoped if scope in ("local", "worktree")]
    if sections["crlf"]:
        config.append(("core.autocrlf", "true"))
    status = [(record[:2], record[3:]) for record in sections["status"]]
    names = {
        path: key.removeprefix("submodule.").removesuffix(".path")
        for key, path in map(_setting, sections["gitmodules"])
    }
    gitlinks = (record.split("\t", 1) for record in sections["gitlinks"])
    original = Original(
        folder=folder,
        head=sections["head"][0],
        branch=next(iter(sections["branch"]), None),
        refs=[Ref(*record.split(" ")) for record in sections["refs"]],
        config=config,
        changed={path: letters for letters, path in status if letters != "!!"},
        marks=sections["marks"],
        unwatched=sections["unwatched"],
        ignored=[path for letters, path in status if letters == "!!"],
        wanted=sections["wanted"],
        submodules=[Submodule(names.get(path, path), path, commit) for commit, path in gitlinks],
        shallow=sections["shallow"],
    )
    paths = [path for _, path in status] + original.marks + original.unwatched + original.wanted
    paths += [ref.name for ref in original.refs]
    paths += [text for module in original.submodules for text in (module.name, module.path)]
    for path in paths:
        if not {"", ".", ".."}.isdisjoint(path.removesuffix("/").split("/")):
            message = f"{folder} has a file, ref or submodule named {path!r}, which leads outside."
            raise BoxError("invalid", f"{message} Look at it first.")
    return original


def _setting(entry: str) -> tuple[str, str]:
    key, has_value, value = entry.partition("\n")
    return key, value if has_value else "true"
