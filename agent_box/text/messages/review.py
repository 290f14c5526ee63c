"""Comparing, applying and undoing a task's changes."""

from typing import Any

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
# Each front end's advice for a message about a conflict with the user's changes. It needs `task`.
WAYS_OUT: dict[str, Any] = {
    "terminal": (
        "To keep your side there, take the task's, or have both between markers: "
        "`agent-box apply {task} --on-conflict mine|task|markers`. "
        "To have the agent resolve it: agent-box continue {task} --sync",
        "如需保留你的、采用任务的，或用冲突标记保留两者："
        "`agent-box apply {task} --on-conflict mine|task|markers`。"
        "如需让智能体解决：agent-box continue {task} --sync",
    ),
    "window": (
        "Keep yours, take the task's, write both with markers, or have the agent resolve it.",
        "可以保留你的、采用任务的、用冲突标记写入两者，或让智能体解决。",
    ),
    "model": "Call delegate_continue on #{task} with `sync` to have the agent resolve that. "
    "Only the user can keep their side, take the task's, or have markers written.",
}
APPLY_CONFLICT = Wording(
    "review.apply_conflict",
    "Nothing was applied, because the task conflicts with your changes in {folder}: {files}.",
    "改动没有应用，因为任务与你在 {folder} 里的改动有冲突：{files}。",
    **WAYS_OUT,
)
CANNOT_BE_WRITTEN = Wording(
    "review.cannot_be_written",
    "Nothing was applied, because these cannot be written in {folder}: {files}. Something that "
    "cannot be read or replaced is in their way, such as a `.git`. Apply the other files by name.",
    "改动没有应用，因为这些文件无法写入 {folder}：{files}。"
    "有无法读取或不能替换的内容（例如 `.git`）挡住了它们。请按名字应用其他文件。",
)
BUILDS_ON_EARLIER_WORK = Wording(
    "review.builds_on_earlier_work",
    "Nothing was applied, because the latest worker's changes to {files} build on earlier work "
    "that is not applied. Apply the whole task.",
    "改动没有应用，因为最近一次执行对 {files} 的改动依赖于尚未应用的早先工作。请应用整个任务。",
)
IGNORED_FILES_CONFLICT = Wording(
    "review.ignored_files_conflict",
    "Nothing was applied. Git ignores {files}, so the task's version is not merged with yours, "
    "which has changed or is in use.",
    "改动没有应用。git 忽略了 {files}，所以任务的版本不会与你的合并，"
    "而你的版本已经改过或正在使用。",
    terminal=(
        "To take the task's, add --on-conflict task.",
        "如需任务的版本，请加上 --on-conflict task。",
    ),
    window=(
        "To take the task's, move yours aside and apply it again.",
        "如需任务的版本，请先把你的移开，再重新应用。",
    ),
    model="Ask the user how to go on.",
)
KEPT_YOURS = Wording(
    "review.kept_yours",
    "Your side of the conflicts was kept in {files}.",
    "{files} 里的冲突保留了你的版本。",
)
TOOK_THE_TASKS = Wording(
    "review.took_the_tasks",
    "The task's side of the conflicts was taken in {files}. Undoing the task brings yours back.",
    "{files} 里的冲突采用了任务的版本。撤销任务即可恢复你的版本。",
)
MARKERS_WRITTEN = Wording(
    "review.markers_written",
    "Conflict markers are now in {files}, for you to resolve. Undoing the task takes them out.",
    "{files} 里已写入冲突标记，请自行解决。撤销任务即可去掉它们。",
)
TASKS_IS_BESIDE = Wording(
    "review.tasks_is_beside",
    "{path} cannot hold markers, so it stays yours, and the task's is beside it as {other}.",
    "{path} 无法写入冲突标记，所以仍是你的版本，任务的版本在旁边的 {other}。",
)
BOTH_ARE_KEPT = Wording(
    "review.both_are_kept",
    "No markers can show the conflicts at {files}, so what either side still has there was kept.",
    "{files} 的冲突无法用标记表示，所以双方在那里仍有的内容都保留了。",
)
CONFLICTING_COMMITS_STAY = Wording(
    "review.conflicting_commits_stay",
    "The task's commits conflict with yours, so they stay in the task. Its files arrived "
    "uncommitted.",
    "任务的提交与你的有冲突，所以留在任务里。它的文件已作为未提交的改动应用。",
)
NOT_ON_THAT_SIDE = Wording(
    "review.not_on_that_side",
    "That side of the task's changes has no file {path}.",
    "任务改动的这一侧没有文件 {path}。",
)
CONTENT_NOT_RECORDED = Wording(
    "review.content_not_recorded",
    "That version of {path} was not recorded, because it is too large or could not be read.",
    "{path} 的这个版本太大或无法读取，所以没有记录。",
)
NO_CHOICES_FOR_BRANCH = Wording(
    "review.no_choices_for_branch",
    "A new branch gets the work of all the task's workers, and never conflicts with your files.",
    "新分支包含任务每一次执行的工作，也不会与你的文件冲突。",
    terminal=("Leave out --last and --on-conflict.", "请去掉 --last 和 --on-conflict。"),
    window=("Show the whole task first.", "请先切换到整个任务。"),
    model="Leave `last` out.",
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
