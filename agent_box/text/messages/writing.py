"""Messages about writing a task's changes into the user's folder, and taking them out again."""

from . import Wording

# How a write ended. Each of these begins a sentence as its `{outcome}`.
NOTHING_APPLIED = Wording("writing.nothing_applied", "Nothing was applied", "没有应用任何改动")
NOTHING_UNDONE = Wording("writing.nothing_undone", "Nothing was undone", "没有撤销任何改动")
WRITE_UNFINISHED = Wording(
    "writing.unfinished",
    "The write is unfinished, and will be finished or rolled back before the next one",
    "写入尚未完成，下次写入前会先完成或回滚它",
)

CHANGED_DURING_WRITE = Wording(
    "writing.changed_meanwhile",
    "{outcome}: {path} was being changed at that moment. Try again.",
    "{outcome}：{path} 当时正在被修改。请重试。",
)
ONE_NAME_ON_DRIVE = Wording(
    "writing.one_name",
    "{outcome}: the drive of {folder} takes {path} and {other} for the same name. "
    "Rename one of them, and try again.",
    "{outcome}：{folder} 所在的磁盘把 {path} 和 {other} 当作同一个名字。请给其中一个改名后重试。",
)
FOLDER_DRIVE_FULL = Wording(
    "writing.drive_full",
    "{outcome}: {folder} could not be written ({reason}). Free some space, and try again.",
    "{outcome}：无法写入 {folder}（{reason}）。请腾出一些空间后重试。",
)
FOLDER_MOUNTED_READ_ONLY = Wording(
    "writing.read_only_mount",
    "{outcome}: {folder} is on a drive that is mounted read-only. "
    "Mount it for writing, and try again.",
    "{outcome}：{folder} 所在的磁盘以只读方式挂载。请以可写方式挂载后重试。",
)
FOLDER_WRITE_DENIED = Wording(
    "writing.no_permission",
    "{outcome}: {folder} is read-only for you, as you have no permission to write {path} there. "
    "Make it writable, and try again.",
    "{outcome}：{folder} 对你是只读的，你没有权限在其中写入 {path}。请让它可写后重试。",
)
FOLDER_WRITE_FAILED = Wording(
    "writing.failed",
    "{outcome}: {path} could not be written ({reason}). Put that right, and try again.",
    "{outcome}：无法写入 {path}（{reason}）。请解决这个问题后重试。",
)
EARLIER_VERSIONS_KEPT = Wording(
    "writing.earlier_versions_kept",
    "Files that were changed meanwhile stay as they are. Their other versions are in {paths}.",
    "期间被修改过的文件保持原样。它们的其他版本保存在 {paths}。",
)

# What a crash interrupted. Each of these begins a sentence as its `{subject}`.
APPLY_CUT_SHORT = Wording(
    "writing.apply_cut_short",
    "The apply of task #{task} in {folder} was cut short",
    "任务 #{task} 在 {folder} 的应用被打断",
)
UNDO_CUT_SHORT = Wording(
    "writing.undo_cut_short",
    "The undo of task #{task} in {folder} was cut short",
    "任务 #{task} 在 {folder} 的撤销被打断",
)
CUT_WRITE_FINISHED = Wording(
    "writing.now_finished", "{subject}, and is now finished.", "{subject}，现已完成。"
)
CUT_WRITE_ROLLED_BACK = Wording(
    "writing.rolled_back",
    "{subject}, and was rolled back: every file is as it was before.",
    "{subject}，已回滚：每个文件都恢复了原样。",
)
CUT_WRITE_STUCK = Wording(
    "writing.stuck",
    "{subject}, and cannot be ended ({reason}). "
    "Put that right, or remove {journal} to leave the files as they are.",
    "{subject}，且无法收尾（{reason}）。请解决这个问题，或删除 {journal} 让文件保持现状。",
)
ANOTHER_FOLDER_HAS_PATH = Wording(
    "writing.another_folder", "another folder has its path", "该路径现在是另一个文件夹"
)
