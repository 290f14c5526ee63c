"""Writes a commit with the user's identity and, if they sign theirs, their signature."""

import os
import re

from agent_box.text.messages import common
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from ...changes.git.scripts import failure
from ...changes.landing.drafts import Draft
from .users_git import UsersGit

_IDENTITY = r"(user|author|committer)\..*|i18n\.commitencoding"
_FOR_ANYONE = [("user.name", "agent-box"), ("user.email", "agent-box@localhost")]
_OF_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def signs(git: UsersGit) -> bool:
    return git.is_on("commit.gpgsign")


async def write_commit(git: UsersGit, draft: Draft) -> str:
    """No ref moves. Raises `BoxError`."""
    settings = git.chosen(re.compile(_IDENTITY + (r"|gpg\..*" if signs(git) else "")))
    # A user who has set no name or address can still have their work committed.
    unset = _FOR_ANYONE[:1] if git.programs.env.get("EMAIL") else _FOR_ANYONE
    argv = ["git", "commit-tree", "--gpg-sign" if signs(git) else "--no-gpg-sign", draft.tree]
    argv += [word for parent in draft.parents for word in ("-p", parent)]
    author = dict(zip(_OF_AUTHOR, map(os.fsdecode, draft.author), strict=False))
    done = await git.run(argv, [*unset, *settings], env=author, given=draft.message)
    if not done.exit_code:
        return done.stdout.decode().strip()
    if not signs(git):
        raise failure(git.repository.folder, done.said.encode())
    message = common.WITH_OUTPUT(message=messages.SIGNING_FAILED(), output=done.said)
    raise BoxError("conflict", message)
