"""Committing in the user's name, pushing, and opening a pull request."""

from . import Wording

NO_REPOSITORY = Wording(
    "landing.no_repository",
    "There is no branch to land on, because {folder} was in no git repository when the task "
    "began. Apply the task instead.",
    "没有可以合入的分支，因为任务开始时 {folder} 不在 git 仓库里。请改为应用任务。",
)
NO_BRANCH_CHECKED_OUT = Wording(
    "landing.no_branch_checked_out",
    "No branch is checked out, so there is none to land on.",
    "当前没有检出任何分支，所以没有可以合入的分支。",
    terminal=("Name one with --onto BRANCH.", "请用 --onto BRANCH 指定一个。"),
    window=("Choose one of your branches.", "请选择你的一个分支。"),
    model="The user must name a branch.",
)
NO_SUCH_BRANCH = Wording(
    "landing.no_such_branch",
    "There is no branch {branch} to land on. Make it first, with `git branch {branch}`.",
    "没有可以合入的分支 {branch}。请先用 `git branch {branch}` 创建它。",
)
BRANCH_IS_MERGING = Wording(
    "landing.branch_is_merging",
    "Nothing has landed, because a merge or a rebase of {branch} is under way. Finish or abort "
    "that first.",
    "没有合入，因为 {branch} 正在合并或变基。请先完成或放弃它。",
)
CHECKED_OUT_ELSEWHERE = Wording(
    "landing.checked_out_elsewhere",
    "Nothing has landed, because {branch} is checked out in another of your worktrees, whose files "
    "would fall behind. Switch that one to another branch first.",
    "没有合入，因为 {branch} 在你的另一个工作树里检出，那里的文件会落后。请先把它切换到别的分支。",
)
REPOSITORY_IS_LOCKED = Wording(
    "landing.repository_is_locked",
    "Nothing has landed, because another git has locked your repository. If none is running, "
    "remove {file}.",
    "没有合入，因为另一个 git 锁住了你的仓库。如果没有 git 在运行，请删除 {file}。",
)
PUSH_OR_PULL_REQUEST = Wording(
    "landing.push_or_pull_request",
    "A pull request pushes a new branch of its own, so ask for a push or for a pull request, and "
    "not for both.",
    "拉取请求会推送它自己的新分支，所以推送和拉取请求只能选一个。",
)
BAD_MESSAGE = Wording(
    "landing.bad_message",
    "A commit's message cannot be empty or hold a NUL. Leave it out to use the task's first "
    "sentence.",
    "提交说明不能为空，也不能含有 NUL。不填则使用任务的第一句话。",
)
NOTHING_TO_LAND = Wording(
    "landing.nothing_to_land",
    "Task {task} has changed nothing, so there is nothing to land.",
    "任务 {task} 没有任何改动，所以没有可以合入的内容。",
)
UNREADABLE_FILES = Wording(
    "landing.unreadable_files",
    "Nothing has landed, because these files of the task could not be read: {files}. Have a "
    "follow-up mend or remove them.",
    "没有合入，因为无法读取任务的这些文件：{files}。请让任务接着修复或删除它们。",
)
CHANGES_A_SUBMODULE = Wording(
    "landing.changes_a_submodule",
    "Nothing has landed, because these belong to another repository inside the project, and one "
    "commit cannot hold them: {files}. Apply the task, and commit in each repository.",
    "没有合入，因为这些文件属于项目里的另一个仓库，一次提交无法包含它们：{files}。"
    "请应用任务，再在各个仓库里分别提交。",
)
CONFLICTS_WITH_BRANCH = Wording(
    "landing.conflicts_with_branch",
    "Nothing has landed, because the task conflicts with {branch} in {files}.",
    "没有合入，因为任务与 {branch} 在这些文件里有冲突：{files}。",
    terminal=(
        "To have that resolved: agent-box continue {task} --sync",
        "如需让智能体解决：agent-box continue {task} --sync",
    ),
    window=("Ask the agent to resolve that.", "可以让智能体解决。"),
    model="Call delegate_continue with `sync` to have that resolved.",
)
RESOLVE_MARKERS_FIRST = Wording(
    "landing.resolve_markers_first",
    "Nothing has landed, because the task conflicts with {branch} in {files}, where you chose "
    "markers. Resolve those and commit them. Then land task {task} again, for the rest.",
    "没有合入，因为任务与 {branch} 在 {files} 里有冲突，而你选择了写入冲突标记。"
    "请解决并提交这些文件，然后再次合入任务 {task}，以提交其余部分。",
)
BUILDS_ON_UNCOMMITTED = Wording(
    "landing.builds_on_uncommitted",
    "Nothing has landed, because task {task} changed lines that are not on {branch}, and that you "
    "had not committed, in {files}. Commit your own part first.",
    "没有合入，因为任务 {task} 改动了 {files} 里你尚未提交、也不在 {branch} 上的行。"
    "请先提交你自己的那部分。",
)
UNCOMMITTED_IN_THE_WAY = Wording(
    "landing.uncommitted_in_the_way",
    "Nothing has landed, because your uncommitted changes conflict with the task's in {files}. "
    "Commit or stash yours first.",
    "没有合入，因为你未提交的改动与任务在 {files} 里有冲突。请先提交或暂存（stash）你的改动。",
)
CHECK_FAILED_ON_BRANCH = Wording(
    "landing.check_failed_on_branch",
    "Nothing has landed, because the check fails on the task merged with {branch}, with exit code "
    "{exit_code}.",
    "没有合入，因为任务与 {branch} 合并后检查没有通过，退出码为 {exit_code}。",
    terminal=(
        "To have that mended: agent-box continue {task} --sync",
        "如需让智能体修复：agent-box continue {task} --sync",
    ),
    window=("Ask the agent to mend that.", "可以让智能体修复。"),
    model="Call delegate_continue with `sync` to have that mended.",
)
BRANCH_MOVED = Wording(
    "landing.branch_moved",
    "{branch} has moved meanwhile, so the task is merged with it again.",
    "{branch} 在此期间有了变动，所以重新与它合并。",
)
BRANCH_KEEPS_MOVING = Wording(
    "landing.branch_keeps_moving",
    "Nothing has landed, because {branch} moved during each of {tries} tries. Try again when it "
    "is at rest.",
    "没有合入，因为在 {tries} 次尝试期间 {branch} 每次都有变动。请等它稳定后再试。",
)

COMMIT_STAGE = Wording("landing.commit_stage", "Committing on {branch}", "正在提交到 {branch}")
PUSH_STAGE = Wording("landing.push_stage", "Pushing to {remote}", "正在推送到 {remote}")

HOOK_REFUSED_COMMIT = Wording(
    "landing.hook_refused_commit",
    "No commit was made, because one of your git hooks refused it:",
    "没有提交，因为你的某个 git 钩子拒绝了它：",
)
HOOK_REFUSED_PUSH = Wording(
    "landing.hook_refused_push",
    "Your pre-push hook refused the push:",
    "你的 pre-push 钩子拒绝了推送：",
)
HOOKS_CANNOT_RUN = Wording(
    "landing.hooks_cannot_run",
    "Your git hooks cannot run for this task, because it sees only a part of the repository. "
    "Apply it, and commit by hand.",
    "无法为这个任务运行你的 git 钩子，因为它只能看到仓库的一部分。请应用它，再手动提交。",
)
HOOK_IS_OUT_OF_REACH = Wording(
    "landing.hook_is_out_of_reach",
    "Your {hook} hook could not be run inside the sandbox, and it is never skipped. Apply the "
    "task, and commit by hand.",
    "无法在沙箱里运行你的 {hook} 钩子，而钩子不会被跳过。请应用任务，再手动提交。",
)
HOOKS_CHANGED_FILES = Wording(
    "landing.hooks_changed_files",
    "Your git hooks changed these in the commit: {files}.",
    "你的 git 钩子在提交里改动了这些文件：{files}。",
)
HOOKS_WENT_TOO_FAR = Wording(
    "landing.hooks_went_too_far",
    "No commit was made, because your git hooks added changes that the task's diff does not show, "
    "outside its folder or to files that programs obey unasked: {files}. Apply the task, and "
    "commit by hand.",
    "没有提交，因为你的 git 钩子加入了任务改动里没有显示的内容，它们在任务的文件夹之外，"
    "或者是程序会自动遵从的文件：{files}。请应用任务，再手动提交。",
)
HOOKS_BROKE_THE_CHECK = Wording(
    "landing.hooks_broke_the_check",
    "No commit was made, because the check fails once your git hooks have changed {files}:",
    "没有提交，因为你的 git 钩子改动 {files} 之后，检查没有通过：",
)
SIGNING_FAILED = Wording(
    "landing.signing_failed",
    "No commit was made, because git could not sign it. A key with a passphrase must be unlocked "
    "in its agent first.",
    "没有提交，因为 git 无法为它签名。带口令的密钥需要先在密钥代理里解锁。",
)
SETTING_NAMES_PROJECT = Wording(
    "landing.setting_names_project",
    "Your git setting {setting} names a file that a worker can change, and would run it outside "
    "the sandbox. Move that file out of the project.",
    "你的 git 设置 {setting} 指向任务能改动的文件，并且会在沙箱之外运行它。请把这个文件移出项目。",
)
PROGRAM_IS_MISSING = Wording(
    "landing.program_is_missing",
    "This needs {program}, which is not on your PATH outside the project. Install it first.",
    "这需要 {program}，但项目之外的 PATH 里没有它。请先安装。",
)

NO_REMOTE = Wording(
    "landing.no_remote",
    "Nothing has landed, because {branch} has no remote to push to. Add one with `git remote add "
    "origin URL`.",
    "没有合入，因为 {branch} 没有可以推送的远程仓库。请用 `git remote add origin URL` 添加一个。",
)
REMOTE_IS_IN_PROJECT = Wording(
    "landing.remote_is_in_project",
    "The remote {remote} lies where a worker can change it, and a push would run its hooks outside "
    "the sandbox. Move it out of the project.",
    "远程仓库 {remote} 位于任务能改动的位置，推送会在沙箱之外运行它的钩子。请把它移出项目。",
)
REMOTE_IS_NO_FORGE = Wording(
    "landing.remote_is_no_forge",
    "Nothing has landed, because the remote {remote} is not on GitHub or GitLab, so no pull "
    "request can be opened there. Push instead.",
    "没有合入，因为远程仓库 {remote} 不在 GitHub 或 GitLab 上，无法创建拉取请求。请改用推送。",
)
REMOTE_IS_AHEAD = Wording(
    "landing.remote_is_ahead",
    "{remote} rejected the push, because it has commits that you lack, and a push is never forced. "
    "Pull those, and land again.",
    "{remote} 拒绝了推送，因为它有你还没有的提交，而推送从不强制。请先拉取，再重新合入。",
)
PUSH_FAILED = Wording(
    "landing.push_failed", "The push to {remote} failed:", "推送到 {remote} 失败："
)
FORGE_NEEDS_LOGIN = Wording(
    "landing.forge_needs_login",
    "{program} is not logged in to {host}. Run `{program} auth login`, and land again.",
    "{program} 没有登录 {host}。请运行 `{program} auth login`，再重新合入。",
)
FORGE_FAILED = Wording(
    "landing.forge_failed", "{program} failed on {host}:", "{program} 在 {host} 上失败："
)
PULL_REQUEST_HOLDS_MORE = Wording(
    "landing.pull_request_holds_more",
    "The pull request also holds the commits of {branch} that you had not pushed.",
    "这个拉取请求还包含 {branch} 上你尚未推送的提交。",
)

COMMITTED_NOT_PUSHED = Wording(
    "landing.committed_not_pushed",
    "The commit {commit} is on your branch {branch}, but it was not pushed. {reason}",
    "提交 {commit} 已在你的分支 {branch} 上，但没有推送。{reason}",
)
PUSHED_WITHOUT_PULL_REQUEST = Wording(
    "landing.pushed_without_pull_request",
    "The commit {commit} was pushed on the branch {branch}, but no pull request was opened. "
    "{reason}",
    "提交 {commit} 已推送到分支 {branch}，但没有创建拉取请求。{reason}",
)
