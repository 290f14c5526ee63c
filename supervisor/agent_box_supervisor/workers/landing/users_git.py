"""The user's git outside the sandbox, for what needs their keys: signing and pushing.

It runs in an empty repository of ours that shares only its objects with theirs. So no hook, filter
or attribute is in reach, and of their settings it gets only those that the job needs.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent_box.core.host.disk import Disk
from agent_box.core.host.paths import within_any
from agent_box.core.host.repository import Repository, find_repository
from agent_box.text.messages import copies
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...changes.git.scripts import failure
from ...common.threads import in_thread
from ...requests import WorkerRequest
from .unsandboxed import Ran, Unsandboxed

Setting = tuple[str, str]

HEAD = "refs/heads/head"  # the branch that the empty repository is on

# A file in the project may be included in the settings. Only these are taken from one.
_HARMLESS = re.compile(
    r"(user|author|committer)\.(name|email)|commit\.gpgsign|gpg\.format|core\.hookspath|hook\..*"
)
_NAMES_PROGRAM = re.compile(
    r"gpg\.(.*\.)?(program|defaultkeycommand)|core\.(sshcommand|askpass|gitproxy)"
    r"|credential\.(.*\.)?helper|remote\..*\.receivepack|lfs\.customtransfer\..*\.(path|args)"
)
_ALWAYS = re.compile(r"safe\.directory|core\.sharedrepository")
_FALSE = ("false", "no", "off", "0", "")


@dataclass(frozen=True)
class UsersGit:
    programs: Unsandboxed
    repository: Repository
    settings: Sequence[Setting] = field(repr=False)  # in git's order, so the last of a key counts
    task_folder: str

    def get(self, key: str, default: str = "") -> str:
        """`key` is spelt as `git config --list` does."""
        return [default, *self.values(key)][-1]

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.settings if name == key]

    def is_on(self, key: str) -> bool:
        return self.get(key).lower() not in _FALSE

    @property
    def lfs_folder(self) -> str:
        return os.path.join(self.repository.common_dir, self.get("lfs.storage", "lfs"))

    def chosen(self, keys: re.Pattern[str]) -> list[Setting]:
        """Raises `BoxError` if one of these settings would run a program in the project."""
        found = [it for it in self.settings if keys.fullmatch(it[0]) or _ALWAYS.fullmatch(it[0])]
        for key, value in found:
            if _NAMES_PROGRAM.fullmatch(key) and self.programs.leads_into_project(value):
                name = f"{key.partition('.')[0]}.{key.rpartition('.')[2]}"
                raise BoxError("invalid", messages.SETTING_NAMES_PROJECT(setting=name))
        return found

    async def run(
        self,
        argv: Sequence[str],
        settings: Iterable[Setting],
        *,
        env: Mapping[str, str] | None = None,
        given: bytes = b"",
        refs: Mapping[str, str] | None = None,
    ) -> Ran:
        """Run git, or a program that runs it, with only these settings and `refs`."""
        own = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}
        own |= {"GIT_CONFIG_PARAMETERS": "", "GIT_NO_LAZY_FETCH": "1"}
        # A setting may hold a token, so none goes into an argument or a file.
        for number, (key, value) in enumerate([*settings, ("core.hookspath", "/dev/null")]):
            own |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            own["GIT_CONFIG_COUNT"] = str(number + 1)
        with self._empty_repository(refs or {}) as folder:
            own |= {
                "GIT_DIR": folder,
                "GIT_OBJECT_DIRECTORY": f"{self.repository.common_dir}/objects",
            }
            return await self.programs.run(argv, folder, own | dict(env or {}), given)

    @contextmanager
    def _empty_repository(self, refs: Mapping[str, str]) -> Iterator[str]:
        with tempfile.TemporaryDirectory(dir=self.task_folder, prefix=".scratch-") as folder:
            hashes = "sha256" if self.get("extensions.objectformat") == "sha256" else "sha1"
            config = "[core]\nbare = true\nrepositoryformatversion = 1\n"
            Path(folder, "config").write_text(f"{config}[extensions]\nobjectformat = {hashes}\n")
            Path(folder, "HEAD").write_text(f"ref: {HEAD}\n")
            os.mkdir(f"{folder}/refs")
            os.symlink(self.lfs_folder, f"{folder}/lfs")
            packed = "".join(f"{commit} {ref}\n" for ref, commit in refs.items())
            Path(folder, "packed-refs").write_bytes(os.fsencode(packed))
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{self.repository.common_dir}/shallow", f"{folder}/shallow")
            yield folder


async def open_users_git(request: WorkerRequest, top: str) -> UsersGit:
    """Reads the settings that apply in the repository at `top`. Raises `BoxError`."""
    assert request.task

    def look() -> tuple[Repository, Unsandboxed]:
        if not (found := find_repository(Disk(), top)):
            raise BoxError("invalid", copies.NOT_A_USABLE_REPOSITORY(folder=top))
        written = [top, request.home.root, *request.options.get("rw", ())]
        untrusted = [os.path.realpath(it) for it in written]
        return found, Unsandboxed.for_client(request.client_env, untrusted)

    repository, programs = await in_thread(look)
    # Listing the settings starts no program that they name.
    argv = ["git", f"--git-dir={repository.git_dir}", "config", "--list", "--show-origin", "-z"]
    done = await programs.run(argv, "/", {})
    if done.exit_code:
        raise failure(top, done.said.encode())
    settings = await in_thread(lambda: list(_trusted(done.stdout, programs, repository)))
    return UsersGit(programs, repository, settings, request.home.worker(request.task))


def _trusted(listing: bytes, programs: Unsandboxed, repository: Repository) -> Iterator[Setting]:
    fields = os.fsdecode(listing).split("\0")
    own_files = (f"{repository.common_dir}/config", f"{repository.git_dir}/config.worktree")
    for origin, entry in zip(fields[0::2], fields[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        file = origin.removeprefix("file:")
        is_written = file != origin and within_any(os.path.realpath(file), programs.untrusted)
        if not is_written or file in own_files or _HARMLESS.fullmatch(key):
            yield key, value if has_value else "true"
