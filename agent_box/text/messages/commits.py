"""What becomes of a task's commits and branches."""

from . import Wording
from .review import WAYS_OUT

_WITHOUT_BRANCH = {
    "terminal": ("Leave --branch out.", "请去掉 --branch。"),
    "window": ("Use Apply instead.", "请改用“应用”。"),
}

BAD_BRANCH_NAME = Wording(
    "commits.bad_branch_name",
    "'{name}' is not a name that git allows for a branch. Choose another.",
    "git 不允许用“{name}”作分支名。请换一个。",
)
BRANCH_EXISTS = Wording(
    "commits.branch_exists",
    "There is a branch {name} already, which is left as it is. Choose another name.",
    "分支 {name} 已经存在，没有改动它。请换一个名字。",
)
FIRST_COMMIT_IS_GONE = Wording(
    "commits.first_commit_is_gone",
    "Your repository no longer has the commit that the task began from.",
    "你的仓库里已经没有任务开始时的那次提交。",
)
SUBMODULE_REFUSED_COMMITS = Wording(
    "commits.submodule_refused_commits",
    "The branch {name} was not made, because a submodule of yours could not take the task's "
    "commits. Check it out with `git submodule update --init`, and try again.",
    "没有创建分支 {name}，因为你的某个子模块无法接收任务的提交。"
    "请先用 `git submodule update --init` 检出它再试。",
)
NO_COMMIT_TO_BRANCH_FROM = Wording(
    "commits.no_commit_to_branch_from",
    "The task began at no known commit: {folder} was in no git repository, or that had no commit.",
    "任务不是从某次已知的提交开始的：当时 {folder} 不在 git 仓库里，或仓库还没有提交。",
    **_WITHOUT_BRANCH,
    model="Apply it without a branch.",
)
NAME_NOT_ALLOWED_IN_GIT = Wording(
    "commits.name_not_allowed_in_git",
    "Git allows no such name. {said}",
    "git 不允许这样的文件名。{said}",
)
IN_SUBMODULE = Wording(
    "commits.in_submodule",
    "These are in a submodule, so they are not on the branch: {files}.",
    "这些文件在子模块里，所以不在分支上：{files}。",
)
BRANCH_HOLDS_YOURS = Wording(
    "commits.branch_holds_yours",
    "The branch also holds what you had not committed in {files}, because the task changed or "
    "committed those lines.",
    "这个分支还包含你在 {files} 里未提交的改动，因为任务修改或提交了这些行。",
)
BRANCH_HOLDS_MORE = Wording(
    "commits.branch_holds_more",
    "The branch also changes files outside the task's folder, which its diff does not show: "
    "{files}.",
    "这个分支还改动了任务文件夹之外的文件，它们不在任务的改动里：{files}。",
)

COMMITS_HOLD_MORE = Wording(
    "commits.hold_more",
    "The task's commits stay in the task, because they hold changes that its diff does not show: "
    "{files}. Only its files were applied.",
    "任务的提交留在任务里，因为其中有改动列表里没有显示的内容：{files}。只应用了文件。",
    terminal=(
        "To look at the commits: agent-box apply {task} --branch NAME",
        "如需查看这些提交：agent-box apply {task} --branch NAME",
    ),
    window=("To look at the commits, apply it to a branch.", "如需查看这些提交，请应用到分支。"),
    model="To look at the commits, apply it to a branch.",
)
COMMITS_MIX_BRANCHES = Wording(
    "commits.mix_branches",
    "The task's commits stay in the task, because it went on with {branch} while your folder had "
    "another branch, whose files they may hold. Only its files were applied.",
    "任务的提交留在任务里，因为它在 {branch} 上继续工作时，你的文件夹位于另一个分支，"
    "提交里可能混入了那个分支的文件。只应用了文件。",
)
COMMITS_CONFLICT = Wording(
    "commits.conflict",
    "Nothing was applied, because the task's commits conflict with what you have committed or "
    "staged in {folder}: {files}.",
    "改动没有应用，因为任务的提交与你在 {folder} 里提交或暂存的内容有冲突：{files}。",
    **WAYS_OUT,
)
USER_IS_MERGING = Wording(
    "commits.user_is_merging",
    "Nothing was applied, because the task has commits, and a merge or a rebase is under way in "
    "{folder}. Finish or abort that first.",
    "改动没有应用，因为任务里有提交，而 {folder} 正在合并或变基。请先完成或放弃它。",
)
COMMITS_STAY = Wording(
    "commits.stay",
    "The task's commits were made on {branch}, which you have not checked out, so only its files "
    "were applied.",
    "任务的提交是在 {branch} 上做的，而你没有检出这个分支，所以只应用了文件。",
)
BRANCH_NAME_TAKEN = Wording(
    "commits.branch_name_taken",
    "The task's branch {branch} stays in the task, because you have another of that name.",
    "任务的分支 {branch} 留在任务里，因为你已经有同名的分支。",
)
REF_NOT_MOVED = Wording(
    "commits.ref_not_moved",
    "The files were written, but {branch} was not moved: {reason}",
    "文件已经写入，但 {branch} 没有移动：{reason}",
)
REF_MOVED_MEANWHILE = Wording(
    "commits.ref_moved_meanwhile",
    "something else moved it meanwhile.",
    "它在此期间被别的程序移动了。",
)
COMMIT_IS_KEPT = Wording(
    "commits.commit_is_kept",
    "The commit {commit} stays on {branch}, because it was pushed, is in use, or has later commits "
    "on it. Only its files are reverted.",
    "提交 {commit} 留在 {branch} 上，因为它已被推送、正被使用，或后面还有别的提交。只还原了文件。",
)
STILL_STAGED = Wording(
    "commits.still_staged",
    "Git's index could not be written, so these are still staged: {files}. Unstage them with "
    "`git restore --staged`.",
    "无法写入 git 的索引，所以这些文件仍在暂存区：{files}。请用 `git restore --staged` 取消暂存。",
)

HISTORY_WAS_REWRITTEN = Wording(
    "commits.history_was_rewritten",
    "The task amended, rebased or reset {branch}. Your history stays as it is, and only the files "
    "count as the task's changes.",
    "任务修改、变基或重置了 {branch} 的历史。你的历史保持不变，只有文件算作任务的改动。",
)
REPOSITORY_IS_WRECKED = Wording(
    "commits.repository_is_wrecked",
    "Git can no longer read the task's own {path}, so no new commit comes from it. Your "
    "repository is unharmed.",
    "git 已无法读取任务自己的 {path}，所以不会有新的提交从那里带回。你的仓库没有受到影响。",
)
WORK_LEFT_IN_STASH = Wording(
    "commits.work_left_in_stash",
    "The task left work in a stash of its own, which is not among its changes.",
    "任务把一些工作留在了它自己的 stash 里，这些不在它的改动中。",
)
STASH_WAS_DROPPED = Wording(
    "commits.stash_was_dropped",
    "The task dropped a stash in its own copy. Your stashes are as they were.",
    "任务在自己的副本里删除了 stash。你的 stash 保持不变。",
)
REF_WAS_DELETED = Wording(
    "commits.ref_was_deleted",
    "The task deleted {name} in its own copy. Yours is as it was.",
    "任务在自己的副本里删除了 {name}。你的保持不变。",
)
REF_WAS_MOVED = Wording(
    "commits.ref_was_moved",
    "The task set {name} to {commit} in its own copy. That does not come to your repository.",
    "任务在自己的副本里把 {name} 指向了 {commit}。这不会带回你的仓库。",
)
HOOKS_OR_CONFIG_CHANGED = Wording(
    "commits.hooks_or_config_changed",
    "The task changed git's settings in its own copy: {files}. Yours are as they were.",
    "任务在自己的副本里改动了 git 的设置：{files}。你的保持不变。",
)
