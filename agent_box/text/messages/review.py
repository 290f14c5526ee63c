"""Comparing, applying and undoing a task's changes."""

from . import Wording

NOTHING_TO_COMPARE = Wording(
    "review.nothing_to_compare",
    "Task #{task} has no private copy, so it has nothing to compare or to undo.",
    "任务 #{task} 没有私有副本，所以没有可以比较或撤销的内容。",
    terminal=(
        "A plain command gets one with --snapshot or --worktree. "
        "`agent-box files {task}` lists what changed.",
        "普通命令加上 --snapshot 或 --worktree 才会有。"
        "`agent-box files {task}` 可以列出改动过的文件。",
    ),
    window=("Its changes went straight into its folder.", "它的改动直接写进了它的文件夹。"),
    model="Its changes went straight into its folder.",
)
TASK_WAS_PRUNED = Wording(
    "review.task_was_pruned",
    "Task #{task} was pruned, and the record of its changes with it.",
    "任务 #{task} 已被清理，它的改动记录也一并删除了。",
)
NO_FOLDER_TO_CHANGE = Wording(
    "review.no_folder_to_change",
    "Task #{task} has no folder of yours to change. Its files are in {folder}.",
    "任务 #{task} 不对应你的任何文件夹。它的文件在 {folder}。",
)
WORK_IS_UNFINISHED = Wording(
    "review.work_is_unfinished", "Its work is not finished.", "它的工作还没有完成。"
)
CONVERSATION_IS_TAKEN = Wording(
    "review.conversation_is_taken",
    "Only one can hold its conversation at a time.",
    "同一时间只能有一方使用它的对话。",
)
NOT_A_RUNNING_LAUNCH = Wording(
    "review.not_a_running_launch",
    "#{id} is not an interactive launch that runs.",
    "#{id} 不是正在运行的交互式会话。",
)

PATH_IS_OUTSIDE = Wording(
    "review.path_is_outside",
    "'{path}' is not a path inside {folder}.",
    "“{path}”不是 {folder} 里的路径。",
)
NO_CHANGE_AT_PATH = Wording(
    "review.no_change_at_path",
    "Nothing was changed, because the task has no change to give at {path}.",
    "没有做任何改动，因为任务没有改过 {path}。",
    terminal=(
        "`agent-box diff ID --stat` lists its files.",
        "`agent-box diff ID --stat` 可以列出它改过的文件。",
    ),
    window=("Tick only files that its changes list.", "请只勾选改动列表里的文件。"),
    model="delegate_diff lists its files.",
)
FOLDER_IS_GONE = Wording(
    "review.folder_is_gone",
    "{folder} is no longer there. Put it back, and try again.",
    "{folder} 已经不在了。请把它放回原处再试。",
)
FOLDER_IS_ANOTHER = Wording(
    "review.folder_is_another",
    "{folder} is not the folder that this task began in: another has its path. "
    "Put the first one back, and try again.",
    "{folder} 不是这个任务开始时的文件夹：另一个文件夹占用了它的路径。请把原来的放回去再试。",
)

ALREADY_APPLIED = Wording(
    "review.already_applied",
    "The changes are already applied to {folder}.",
    "这些改动已经应用到 {folder}。",
)
APPLY_CONFLICT = Wording(
    "review.apply_conflict",
    "Nothing was applied, because the task conflicts with your changes in {folder}: {files}.",
    "改动没有应用，因为任务与你在 {folder} 里的改动有冲突：{files}。",
    terminal=(
        "Continue the task to have that resolved (for a clone, commit yours and add --sync), apply "
        "the other files by name, or put it on a branch with --branch NAME.",
        "可以让任务接着解决（独立克隆的任务请先提交你的改动，再加 --sync），按名字应用其他文件，"
        "或用 --branch NAME 放到新分支上。",
    ),
    window=(
        "Ask the agent to resolve that, tick only the other files, or apply it to a branch.",
        "可以让智能体解决，只勾选其他文件，或应用到分支。",
    ),
    model="Call delegate_continue to have that resolved, with `sync` if the task has a clone.",
)
IGNORED_FILES_CONFLICT = Wording(
    "review.ignored_files_conflict",
    "Nothing was applied. Git ignores {files}, so the task's version is not merged with yours, "
    "which has changed or is in use. To take the task's, move yours aside and apply it again.",
    "改动没有应用。git 忽略了 {files}，所以任务的版本不会与你的合并，而你的版本已经改过或正在使用。"
    "如需任务的版本，请先把你的移开，再重新应用。",
)
OUTSIDE_SPARSE_CHECKOUT = Wording(
    "review.outside_sparse_checkout",
    "Nothing was applied. The task moved or removed {files}, which your sparse checkout "
    "leaves out.",
    "改动没有应用。任务移动或删除了 {files}，而你的稀疏检出里没有这些文件。",
    terminal=("Apply it to a branch, with --branch NAME.", "请用 --branch NAME 应用到分支。"),
    window=("Apply it to a branch.", "请应用到分支。"),
    model="Apply it to a branch.",
)
SECRET_FILE_NOT_APPLIED = Wording(
    "review.secret_file_not_applied",
    "Nothing was applied. The task got {files} without your secrets, so its version never replaces "
    "yours. Copy the lines that you want by hand.",
    "改动没有应用。任务拿到的 {files} 不含你的密钥，所以它的版本不会覆盖你的。请手动复制需要的行。",
)
IGNORED_FILES_NEED_USER = Wording(
    "review.ignored_files_need_user",
    "Nothing was applied. Git ignores {files}, and no diff shows such files, so only the user can "
    "apply them.",
    "改动没有应用。git 忽略了 {files}，这类文件不会出现在改动里，所以只能由用户亲自应用。",
)
UNDONE_FILES_NEED_USER = Wording(
    "review.undone_files_need_user",
    "Nothing was applied. The user undid the task's changes to {files}, so only they can apply "
    "those again.",
    "改动没有应用。用户撤销过任务对 {files} 的改动，所以只能由用户亲自重新应用。",
)
RUN_THE_INSTALL = Wording(
    "review.run_the_install",
    "The task changed {files}. What it installed stays in the task, so run your install command.",
    "任务改动了 {files}。它安装的依赖留在任务里，请自己再运行一次安装命令。",
)

UNDO_CONFLICT = Wording(
    "review.undo_conflict",
    "Nothing was undone, because you have since changed the same lines or files in {folder}: "
    "{files}.",
    "没有撤销任何改动，因为你后来在 {folder} 里改过相同的行或文件：{files}。",
    terminal=(
        "Undo the other files by name, or add --keep-both to keep your version beside each.",
        "可以按名字撤销其他文件，或加上 --keep-both，把你的版本保留在旁边。",
    ),
    window=(
        "Tick only the other files, or press Keep both to keep your version beside each.",
        "可以只勾选其他文件，或点“两个都保留”，把你的版本保留在旁边。",
    ),
    model="Ask the user how to go on.",
)
YOURS_IS_KEPT = Wording(
    "review.yours_is_kept", "Your {path} is kept as {other}.", "你的 {path} 已保留为 {other}。"
)
NOT_UNDONE = Wording(
    "review.not_undone",
    "The earlier content of these was never recorded, so they are left as they are: {files}.",
    "这些文件原先的内容没有记录，所以保持原样：{files}。",
)

NOT_IN_PATCH = Wording(
    "review.not_in_patch",
    "These are too large to compare, so the patch only names them: {files}.",
    "这些文件太大，无法比较，补丁里只列出名字：{files}。",
)
WORK_ON_OTHER_REFS = Wording(
    "review.work_on_other_refs",
    "This leaves out the work on {refs}, which is not checked out.",
    "这里不包含 {refs} 上的工作，因为它没有被检出。",
)
REMOVED_UNSEEN = Wording(
    "review.removed_unseen",
    "The task also removed files outside the sparse checkout: {files}.",
    "任务还删除了稀疏检出之外的文件：{files}。",
)
STILL_UNRESOLVED = Wording(
    "review.still_unresolved",
    "Unresolved conflicts are still in {files}.",
    "{files} 里还有未解决的冲突。",
)
IN_NO_DIFF = Wording(
    "review.in_no_diff",
    "These cannot be read, so they are in no diff: {files}.",
    "这些文件无法读取，所以不在任何改动里：{files}。",
)

HOLDS_UNAPPLIED_CHANGES = Wording(
    "review.holds_unapplied_changes",
    "It has changes that are not applied.",
    "它还有未应用的改动。",
)
HOLDS_UNDONE_FILES = Wording(
    "review.holds_undone_files",
    "It could move files in from other folders, so what you undid may exist nowhere else.",
    "它可以从别的文件夹移入文件，所以你撤销的内容可能只有它那里还有。",
)
HOLDS_COMMITS = Wording(
    "review.holds_commits",
    "It has commits on {refs} that your repository lacks.",
    "它在 {refs} 上有你的仓库里没有的提交。",
)
HOLDS_IGNORED_FILES = Wording(
    "review.holds_ignored_files",
    "It has the only version of ignored files: {files}.",
    "这些被忽略的文件只有它那里有这个版本：{files}。",
)

GIT_FAILED = Wording(
    "review.git_failed", "Git failed in {folder}: {said}", "git 在 {folder} 里出错：{said}"
)
STORE_IS_DAMAGED = Wording(
    "review.store_is_damaged",
    "The snapshots in {path} are damaged. Move that file away to start afresh; the tasks that it "
    "held can then no longer be compared or undone.",
    "{path} 里的快照已损坏。把这个文件移走即可重新开始，但其中的任务将无法再比较或撤销。",
)
STORE_IS_NEWER = Wording(
    "review.store_is_newer",
    "{path} is from a newer agent-box. Upgrade agent-box.",
    "{path} 来自更新版本的 agent-box。请升级 agent-box。",
)
