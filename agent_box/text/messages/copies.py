"""Making a task's private copy, and what it lacks or keeps."""

from . import Wording

_WITHOUT_CLONE_IN_WINDOW = ("Or turn “A private git clone” off.", "或者关闭“独立的 git 克隆”。")
_WITHOUT_CLONE = ("Or use `run` with --no-worktree.", "或者改用 `run` 并加上 --no-worktree。")
_WITHOUT_CLONE_FOR_MODEL = "Or pass `worktree` as false."
_SECRETS_IN_WINDOW = (
    "“Give it my secret files” brings the real ones, and so does naming them in .worktreeinclude.",
    "打开“带上我的密钥文件”，或把它们写进 .worktreeinclude，就会带上真实的文件。",
)
_SECRETS = (
    "--secrets brings the real ones, and so does naming them in .worktreeinclude.",
    "加上 --secrets，或把它们写进 .worktreeinclude，就会带上真实的文件。",
)
_SECRETS_FOR_MODEL = "Only the user can give a task the real ones."

CLONE_NEEDS_REPOSITORY = Wording(
    "copies.clone_needs_repository",
    "A private clone needs a git repository, and {folder} is not in one. "
    "Run `git init` and commit.",
    "独立克隆需要 git 仓库，而 {folder} 不在仓库里。请运行 `git init` 并提交。",
    terminal=_WITHOUT_CLONE,
    window=_WITHOUT_CLONE_IN_WINDOW,
    model=_WITHOUT_CLONE_FOR_MODEL,
)
CLONE_NEEDS_COMMIT = Wording(
    "copies.clone_needs_commit",
    "{folder} has no commit yet, and a private clone begins at one. Commit first.",
    "{folder} 还没有任何提交，而独立克隆要从提交开始。请先提交。",
    terminal=_WITHOUT_CLONE,
    window=_WITHOUT_CLONE_IN_WINDOW,
    model=_WITHOUT_CLONE_FOR_MODEL,
)
GIT_CRYPT_IS_UNLOCKED = Wording(
    "copies.git_crypt_is_unlocked",
    "{folder} is unlocked with git-crypt, whose key is not copied into a clone. "
    "Run `git-crypt lock` first.",
    "{folder} 已用 git-crypt 解锁，而它的密钥不会复制到克隆里。请先运行 `git-crypt lock`。",
    terminal=(
        "Or add --secrets, or --no-worktree.",
        "或者加上 --secrets，或 --no-worktree。",
    ),
    window=_WITHOUT_CLONE_IN_WINDOW,
    model=_WITHOUT_CLONE_FOR_MODEL,
)
SUBFOLDER_NOT_COMMITTED = Wording(
    "copies.subfolder_not_committed",
    "{path} is not in the last commit of {top}, where a private clone begins. Commit it, or start "
    "from {top}.",
    "{path} 不在 {top} 的最近一次提交里，而独立克隆要从那里开始。请先提交它，或从 {top} 开始。",
    terminal=("Or add --uncommitted.", "或者加上 --uncommitted。"),
    window=("Or turn “Clone my uncommitted changes” on.", "或者打开“克隆时带上未提交的改动”。"),
    model="Or set `uncommitted`.",
)
REPOSITORY_IS_OUR_STATE = Wording(
    "copies.repository_is_our_state",
    "The repository of {folder} is part of agent-box's own state. Name a project.",
    "{folder} 的仓库属于 agent-box 自己的数据。请指定一个项目。",
)
NOT_A_USABLE_REPOSITORY = Wording(
    "copies.not_a_usable_repository",
    "The .git in {folder} leads to no repository that can be copied.",
    "{folder} 里的 .git 没有指向可以复制的仓库。",
)
HEAD_COMMIT_IS_MISSING = Wording(
    "copies.head_commit_is_missing",
    "{folder} lacks the commit that its HEAD names. If it borrows objects from another repository, "
    "run `git repack -a` there.",
    "{folder} 缺少 HEAD 所指的提交。如果它借用了别的仓库的对象，请在那里运行 `git repack -a`。",
)
WORKTREEINCLUDE_IS_NOT_TEXT = Wording(
    "copies.worktreeinclude_is_not_text",
    "{folder}/.worktreeinclude is UTF-16 or not text, so git cannot read it. Save it as UTF-8.",
    "{folder}/.worktreeinclude 是 UTF-16 或不是文本，git 无法读取。请另存为 UTF-8。",
)
FOLDER_UNREADABLE = Wording(
    "copies.folder_unreadable",
    "Could not read {folder}: {reason}. Put it back, and try again.",
    "无法读取 {folder}：{reason}。请恢复它再试。",
)
CLONE_WAS_REMOVED = Wording(
    "copies.clone_was_removed",
    "The clone of task #{task} was removed. Start a new task.",
    "任务 #{task} 的克隆已被删除。请新建任务。",
)
CHANGES_NOT_RECORDED = Wording(
    "copies.changes_not_recorded",
    "The changes could not be recorded yet, and stay in the task's copy. {reason}",
    "暂时无法记录改动，它们还保留在任务的副本里。{reason}",
)

COPIED_WITHOUT_GIT = Wording(
    "copies.copied_without_git",
    "The task's copy has the files but no git repository. {reason}",
    "任务的副本里只有文件，没有 git 仓库。{reason}",
)
UNCOMMITTED_LEFT_OUT = Wording(
    "copies.uncommitted_left_out",
    "Uncommitted changes in {folder} are left out: the worker has a clone at HEAD.",
    "{folder} 里未提交的改动没有带上：任务拿到的是 HEAD 的克隆。",
    terminal=("--uncommitted brings them along.", "加上 --uncommitted 可以带上它们。"),
    window=(
        "“Clone my uncommitted changes” brings them along.",
        "打开“克隆时带上未提交的改动”可以带上它们。",
    ),
    model="`uncommitted` brings them along.",
)
SUBMODULE_IS_AS_YOURS = Wording(
    "copies.submodule_is_as_yours",
    "The submodule {path} is copied as you have it, because it lacks the commit that the project "
    "names. `git submodule update` fetches that.",
    "子模块 {path} 按你现有的状态复制，因为它缺少项目所指的提交。"
    "`git submodule update` 可以取回该提交。",
)
NOT_COPIED = Wording(
    "copies.not_copied",
    "These cannot be read, so the task's copy lacks them: {files}.",
    "这些文件无法读取，所以任务的副本里没有：{files}。",
)
LARGE_PATHS_READ_ONLY = Wording(
    "copies.large_paths_read_only",
    "Overlays do not work here, so these are read-only in the task, as they are too large to copy: "
    "{files}.",
    "这里无法使用 overlay，而这些内容太大，无法复制，所以在任务里是只读的：{files}。",
)
LEFT_OUT_FOR_SECRETS = Wording(
    "copies.left_out_for_secrets",
    "The task lacks the files in {files}: they are too many to copy, and this drive cannot show "
    "them without the secrets that lie among them. Move those to another folder.",
    "任务里没有 {files} 中的文件：它们太多，无法复制，而这个磁盘无法在隐藏其中密钥的同时显示它们。"
    "请把密钥移到别的文件夹。",
    terminal=_SECRETS,
    window=_SECRETS_IN_WINDOW,
    model=_SECRETS_FOR_MODEL,
)
SECRETS_LEFT_OUT = Wording(
    "copies.secrets_left_out",
    "Your secrets stay out of the task: it gets {files} with those values replaced, or not at all.",
    "你的密钥不会进入任务：{files} 里的密钥值已被替换，或整个文件没有带入。",
    terminal=_SECRETS,
    window=_SECRETS_IN_WINDOW,
    model=_SECRETS_FOR_MODEL,
)
CHECK_RAN_WITHOUT_SECRETS = Wording(
    "copies.check_ran_without_secrets",
    "The check ran without the secrets in {files}, which may be why it failed.",
    "检查是在没有 {files} 里的密钥的情况下运行的，这可能是它失败的原因。",
    terminal=_SECRETS,
    window=_SECRETS_IN_WINDOW,
    model=_SECRETS_FOR_MODEL,
)

IGNORED_CHANGES_STAY = Wording(
    "copies.ignored_changes_stay",
    "Changes to ignored files are in no diff, and stay in the task: {files}.",
    "对被忽略文件的改动不在改动列表里，只保留在任务里：{files}。",
    terminal=("To take one: agent-box apply {task} PATH", "如需取用：agent-box apply {task} PATH"),
    window=("You can take them by name, in a terminal.", "可以在终端里按名字取用。"),
    model="The user can apply them by name.",
)
SECRET_FILE_CHANGES_STAY = Wording(
    "copies.secret_file_changes_stay",
    "The task changed {files}, which it got without your secrets, so that is never applied.",
    "任务改动了 {files}，但它拿到的版本不含你的密钥，所以这些改动不会应用。",
    terminal=(
        "To read its version: agent-box files {task} PATH",
        "如需查看：agent-box files {task} PATH",
    ),
    window=("Your own version is as it was.", "你自己的版本保持不变。"),
    model="The user's own version is as it was.",
)
NEW_REPOSITORY_STAYS = Wording(
    "copies.new_repository_stays",
    "The task made or changed a git folder that is never applied: {files}. The files beside it "
    "count as usual.",
    "任务新建或改动了 git 目录，它不会被应用：{files}。它旁边的文件照常算作改动。",
)
AGENT_ASKED_TO_RESOLVE = Wording(
    "copies.agent_asked_to_resolve",
    "Your newer changes met conflicts, which the agent was asked to resolve: {files}.",
    "合并你的新改动时遇到冲突，已请智能体解决：{files}。",
)
STILL_CONFLICTS_WITH_YOURS = Wording(
    "copies.still_conflicts_with_yours",
    "The task conflicts with your newer changes, so its copy keeps its own version of {files}.",
    "任务与你的新改动有冲突，所以副本里保留的是它自己的 {files}。",
)
