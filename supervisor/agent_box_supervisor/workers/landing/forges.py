"""Opens a pull request through `gh`, or a merge request through `glab`."""

import re
from dataclasses import dataclass
from typing import Literal

from agent_box.text.messages import common
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from .remotes import Remote, rewritten
from .users_git import UsersGit

PROGRAMS = {"github": "gh", "gitlab": "glab"}
GH_NEEDS_LOGIN = 4  # its exit code, by `gh help exit-codes`

_ADDRESS = re.compile(
    r"(?:(?P<scheme>[\w+]+)://)?(?:[^/@]*@)?(?P<host>[\w.-]+)(?(scheme)(?P<port>:\d+)?/|:/?)"
    r"(?P<path>[^/]+/.+?)(?:\.git)?/?"
)


@dataclass(frozen=True)
class Forge:
    kind: Literal["github", "gitlab"]
    host: str
    path: str  # of the repository there, such as `owner/name`


async def forge_of(git: UsersGit, url: str) -> Forge | None:
    """None for a remote that is on no server."""
    spellings = (_ADDRESS.fullmatch(it) for it in (rewritten(git, url), url))
    if not (address := next(filter(None, spellings), None)):
        return None
    host, env = address["host"], git.programs.env
    if (address["scheme"] or "").startswith("http"):
        host += address["port"] or ""
    elif git.programs.find("ssh"):
        # People with two accounts reach one server under two names of their own.
        said = await git.programs.run(["ssh", "-G", "--", host], "/", {})
        named = re.search(
            r"^hostname (?:ssh\.|altssh\.)?(\S+)",
            said.stdout.decode(errors="replace"),
            re.MULTILINE,
        )
        host = named[1] if named else host
    is_gitlab = "gitlab" in host or host in env.get("GITLAB_HOST", "")
    if not (is_gitlab or "github" in host or host == env.get("GH_HOST")) and git.programs.find(
        "glab"
    ):
        is_gitlab = not git.programs.find("gh") or await _glab_knows(git, host)
    return Forge("gitlab" if is_gitlab else "github", host, address["path"])


async def _glab_knows(git: UsersGit, host: str) -> bool:
    said = await git.run(["glab", "config", "get", "user", "--host", host], [])
    return bool(said.stdout.strip())


@dataclass(frozen=True)
class PullRequests:
    git: UsersGit
    base: Forge
    head: Forge  # differs from `base` if the user pushes to a fork

    async def open(self, branch: str, base: str, title: str, text: str, earlier: str | None) -> str:
        """Returns its URL, or that of an `earlier` one that is still open. Raises `BoxError`."""
        repository, is_fork = f"{self.base.host}/{self.base.path}", self.head != self.base
        if self.base.kind == "github":
            head = f"{self.head.path.partition('/')[0]}:{branch}" if is_fork else branch
            argv = ["gh", "pr", "create", f"--repo={repository}", f"--head={head}"]
            argv += [f"--base={base}", f"--title={title}", "--body-file=-"]
        else:
            argv = ["glab", "mr", "create", f"--repo=https://{repository}", "--yes"]
            argv += [f"--head=https://{self.head.host}/{self.head.path}"]
            argv += [f"--source-branch={branch}", f"--target-branch={base}"]
            argv += [f"--title={title}", f"--description={text}"]
        remote = [("remote.origin.url", f"https://{repository}.git")]
        done = await self.git.run(argv, remote, env={"NO_COLOR": "1"}, given=text.encode())
        printed = done.stdout.decode(errors="replace")
        if done.exit_code:
            printed = done.said.partition("already exists:")[2]
        if urls := re.findall(r"^\s*(https?://\S+)\s*$", printed, re.MULTILINE):
            return str(urls[-1])
        if earlier and "already exists" in done.said:
            return earlier  # glab does not say where.
        lacks_login = done.exit_code == GH_NEEDS_LOGIN or re.search(r"\b401\b", done.said)
        wording = messages.FORGE_NEEDS_LOGIN if lacks_login else messages.FORGE_FAILED
        failed = wording(program=argv[0], host=self.base.host)
        raise BoxError("conflict", common.WITH_OUTPUT(message=failed, output=done.said))


async def pull_requests_for(git: UsersGit, remote: Remote, base: str) -> PullRequests:
    """For a branch that goes to `remote`, to be merged into `base`. Raises `BoxError`."""
    if not (head := await forge_of(git, remote.url)):
        raise BoxError("invalid", messages.REMOTE_IS_NO_FORGE(remote=remote.name))
    if not git.programs.find(program := PROGRAMS[head.kind]):
        raise BoxError("not_found", messages.PROGRAM_IS_MISSING(program=program))
    fetched_from = git.get(f"remote.{git.get(f'branch.{base}.remote')}.url", remote.url)
    upstream = head if fetched_from == remote.url else await forge_of(git, fetched_from)
    return PullRequests(git, upstream if upstream and upstream.host == head.host else head, head)
