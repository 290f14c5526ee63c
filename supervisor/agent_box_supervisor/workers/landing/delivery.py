"""What follows a landing's commit if it is asked for: the push, and the pull request."""

from dataclasses import dataclass

from agent_box.core.settings.secrets import without_logins
from agent_box.text.messages import landing as messages
from agent_box_protocol.errors import BoxError

from .forges import PullRequests, pull_requests_for
from .remotes import Remote, push_settings, push_urls, remote_for
from .users_git import UsersGit


@dataclass(frozen=True)
class Delivery:
    remote: Remote
    base: str  # the branch there that a pull request asks to be merged into
    pull_requests: PullRequests | None

    @property
    def tracking_ref(self) -> str:
        """Where the user's repository remembers the branch that is pushed."""
        return f"refs/remotes/{self.remote.name}/{self.remote.ref.removeprefix('refs/heads/')}"

    def hook_arguments(self, git: UsersGit) -> list[str]:
        return [self.remote.name, without_logins(push_urls(git, self.remote)[0])]


async def plan_delivery(git: UsersGit, onto: str, new_branch: str | None) -> Delivery:
    """With a `new_branch`, for a pull request. Raises `BoxError` for what cannot work."""
    if not (remote := remote_for(git, onto)):
        raise BoxError("invalid", messages.NO_REMOTE(branch=onto))
    push_settings(git, remote)
    base = remote.ref.removeprefix("refs/heads/")
    if not new_branch:
        return Delivery(remote, base, None)
    remote = Remote(remote.name, remote.url, f"refs/heads/{new_branch}")
    return Delivery(remote, base, await pull_requests_for(git, remote, onto))
