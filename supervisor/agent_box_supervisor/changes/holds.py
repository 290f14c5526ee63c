"""The reasons, in the work itself, why a task is not applied without the user's word."""

import re

from agent_box.text.messages import holds as messages

from .commits import ref_name, users_branches, waiting_commit
from .entries import folders_above, some, split
from .task import TaskChanges

STASH = b"refs/stash"

# What programs obey unasked: agent-box, git's hook managers, direnv, editors and agents.
_OBEYED = re.compile(
    rb"""(^|/)(
      \.agent-box\.toml | \.worktreeinclude | \.envrc
    | \.(husky|githooks|git-hooks|lefthook)(/.*)? | \.pre-commit-config\.ya?ml
    | \.?lefthook(-local)?\.(ya?ml|toml|json)
    | \.vscode(/(tasks|launch|settings|mcp)\.json)? | [^/]*\.code-workspace
    | \.zed(/(tasks|debug|settings)\.json)?
    | \.idea(/(workspace\.xml|watcherTasks\.xml|runConfigurations(/.*)?))? | \.run/[^/]*\.xml
    | \.dir-locals(-2)?\.el | \.exrc | \.nvim(rc|\.lua)
    | \.mcp\.json | opencode\.jsonc? | \.github/(hooks(/.*)?|mcp\.json|copilot/settings[^/]*\.json)
    | \.(claude|codex|gemini|qwen|cursor|opencode|hermes|dsh)
      (/(settings[^/]*\.json|config\.[^/]*|(mcp|hooks)\.json|\.env|(hooks|plugins?|tools?)(/.*)?))?
    )$""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def reason_to_hold(task: TaskChanges) -> str | None:
    """A conflict with the user's files is no reason here, because only applying finds one."""
    log, number = task.log, task.id
    changed = [task.prefix + path for path, change in task.pending().items() if change.is_shown]
    arriving = [it for it in log.repositories if waiting_commit(log, it)]
    committed = [it.path + path for it in arriving for path in it.committed]

    if log.unreadable:
        return messages.UNREADABLE(task=number, files=some(log.unreadable))
    if unresolved := task.unresolved():
        return messages.UNRESOLVED(task=number, files=some(unresolved))
    for repository in log.repositories:
        # A submodule has no branch checked out as a rule, so making one there is ordinary work.
        if repository.last_branch != repository.branch and not repository.path:
            branch, began = ref_name(repository.last_branch), ref_name(repository.branch)
            return messages.ENDED_ON_OTHER_BRANCH(task=number, branch=branch, began=began)
    uncommitted = {path.rstrip(b"/") for path in log.uncommitted}
    if any(STASH in it.stranded for it in log.repositories) and any(
        uncommitted.intersection((path, *folders_above(path))) for path in changed
    ):
        return messages.STASHED(task=number)
    if paths := obeyed(task, {*changed, *committed}):
        return messages.OBEYED_FILES(task=number, files=some(paths))
    if secrets := log.secrets.intersection(committed):
        return messages.COMMITTED_SECRETS(task=number, files=some(secrets))
    if log.repositories and not (top := log.repositories[0]).path:
        now = users_branches(task)[:1]
        if now and now[0] != top.branch:
            branch, began = ref_name(now[0]), ref_name(top.branch)
            return messages.USER_SWITCHED_BRANCH(task=number, branch=branch, began=began)
    return None


def obeyed(task: TaskChanges, paths: set[bytes]) -> set[bytes]:
    """Those of `paths`, which start at the top of the project, that programs obey unasked."""
    hooks = set(task.log.hook_folders)

    def is_in_bare_repository(path: bytes) -> bool:
        """Git obeys the `config` of any folder that also has a `HEAD`."""
        folder, name = split(path.removeprefix(task.prefix))
        if name not in (b"HEAD", b"config", b"commondir"):
            return False
        names = task.trees.listing(task.trees.below(task.view.work, folder))
        return b"HEAD" in names and (b"config" in names or b"commondir" in names)

    return {
        path
        for path in paths
        if _OBEYED.search(path)
        or hooks.intersection((path, *folders_above(path)))
        or is_in_bare_repository(path)
    }
