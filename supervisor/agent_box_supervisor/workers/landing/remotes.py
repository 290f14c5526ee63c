"""Where a branch is pushed to, and the push itself."""

import os
import re
from dataclasses import dataclass, field

from agent_box.text.messages import common
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from .users_git import HEAD, Setting, UsersGit

_FOR_PUSHING = re.compile(
    r"(credential|http|ssh|protocol|gpg|user|pack)\..*|lfs\.(?!storage).*"
    r"|core\.(sshcommand|askpass|gitproxy)|push\.(pushoption|gpgsign)"
)
_OF_A_REMOTE = ("proxy", "proxyauthmethod", "receivepack", "vcs", "lfsurl", "lfspushurl")
_HAS_A_HOST = re.compile(r"[^/]+:")


@dataclass(frozen=True)
class Remote:
    name: str
    url: str = field(repr=False)  # as the settings spell it, which may be with a token
    ref: str  # the branch there


def remote_for(git: UsersGit, branch: str) -> Remote | None:
    """The remote that `git push` would choose on `branch`."""
    names = {key[7:-4] for key, _ in git.settings if re.fullmatch(r"remote\..+\.url", key)}
    fetched_from = git.get(f"branch.{branch}.remote")
    wishes = [git.get(f"branch.{branch}.pushremote"), git.get("remote.pushdefault"), fetched_from]
    wishes += ["origin", *(names if len(names) == 1 else ())]
    if not (name := next((it for it in wishes if it in names), None)):
        return None
    ref = f"refs/heads/{branch}"
    if git.get("push.default") in ("upstream", "tracking") and name == fetched_from:
        ref = git.get(f"branch.{branch}.merge", ref)
    return Remote(name, git.values(f"remote.{name}.url")[0], ref)


def rewritten(git: UsersGit, url: str, *, for_push: bool = False) -> str:
    """`url` after the user's `url.*.insteadOf` rules."""
    for rule in (".pushinsteadof", ".insteadof") if for_push else (".insteadof",):
        rules = [it for it in git.settings if it[0].startswith("url.") and it[0].endswith(rule)]
        if matching := [(key, old) for key, old in rules if url.startswith(old)]:
            key, old = max(matching, key=lambda it: len(it[1]))
            return key.removeprefix("url.").removesuffix(rule) + url.removeprefix(old)
    return url


def push_urls(git: UsersGit, remote: Remote) -> list[str]:
    """Raises `BoxError` for a remote in the project, whose hooks would run outside a sandbox."""
    urls = [rewritten(git, it) for it in git.values(f"remote.{remote.name}.pushurl")]
    urls = urls or [
        rewritten(git, it, for_push=True) for it in git.values(f"remote.{remote.name}.url")
    ]
    for number, url in enumerate(urls):
        if url.startswith("file://") or not _HAS_A_HOST.match(url):
            path = re.sub(
                r"^~(?=/)", lambda _: git.programs.env["HOME"], url.removeprefix("file://")
            )
            urls[number] = os.path.normpath(os.path.join(git.repository.folder, path))
            if git.programs.leads_into_project(urls[number]):
                raise BoxError("invalid", messages.REMOTE_IS_IN_PROJECT(remote=remote.name))
    return urls


def push_settings(git: UsersGit, remote: Remote) -> list[Setting]:
    """Raises `BoxError`. `mirror` and `push` stay out, because they can force a push."""
    own = "|".join(re.escape(f"remote.{remote.name}.{key}") for key in _OF_A_REMOTE)
    settings = git.chosen(re.compile(f"{_FOR_PUSHING.pattern}|{own}"))
    return settings + [(f"remote.{remote.name}.url", url) for url in push_urls(git, remote)]


async def push(
    git: UsersGit, remote: Remote, commit: str, tip: str, tracked: dict[str, str]
) -> None:
    """Only ever a fast-forward. Raises `BoxError`.

    Git LFS reads its settings from `tip`, and leaves out what the `tracked` refs have.
    """
    settings = push_settings(git, remote)
    commands = [["git", "push", "--", remote.name, f"{commit}:{remote.ref}"]]
    # Git LFS uploads from its pre-push hook, which had no login inside the sandbox.
    if os.path.isdir(f"{git.lfs_folder}/objects") and git.programs.find("git-lfs"):  # noqa: ASYNC240
        commands.insert(0, ["git", "lfs", "push", "--", remote.name, commit])
    for argv in commands:
        done = await git.run(
            argv, settings, env={"LC_ALL": "C"}, refs=tracked | {HEAD: tip or commit}
        )
        if done.exit_code:
            is_behind = re.search(r"\[rejected\].*\((fetch first|non-fast-forward)\)", done.said)
            if is_behind:
                raise BoxError("conflict", messages.REMOTE_IS_AHEAD(remote=remote.name))
            failed = messages.PUSH_FAILED(remote=remote.name)
            raise BoxError("conflict", common.WITH_OUTPUT(message=failed, output=done.said))
