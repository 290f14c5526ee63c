"""Messages of the guard that keeps a worker from filling a drive."""

from . import Wording

DRIVE_NEARLY_FULL = Wording(
    "disk.drive_nearly_full",
    "The worker was stopped before it filled the disk at {drive}, which has {mib:,} MiB of space "
    "left. {way_out}",
    "{drive} 所在的磁盘只剩 {mib:,} MiB，已在写满之前停止运行。{way_out}",
)
DRIVE_NEARLY_OUT_OF_FILES = Wording(
    "disk.drive_nearly_out_of_files",
    "The worker was stopped before it filled the disk at {drive}, which has space for only "
    "{count:,} more files. {way_out}",
    "{drive} 所在的磁盘只能再容纳 {count:,} 个文件，已在写满之前停止运行。{way_out}",
)
WINDOWS_DRIVE_NEARLY_FULL = Wording(
    "disk.windows_drive_nearly_full",
    "The worker was stopped before it filled Windows' drive {drive}, which holds WSL's disk and "
    "has {mib:,} MiB of space left. {way_out} WSL reuses the space that is freed, but Windows gets "
    "it back only when that disk is compacted.",
    "存放 WSL 磁盘的 Windows 驱动器 {drive} 只剩 {mib:,} MiB，已在写满之前停止运行。{way_out}"
    "腾出的空间 WSL 可以再用，但要压缩该磁盘后才会还给 Windows。",
)
REMOVE_WHAT_IT_WROTE = Wording(
    "disk.remove_what_it_wrote",
    "Delete what it wrote there, or make room, before you run it again.",
    "请先删除它写在那里的文件或腾出空间，再重新运行。",
)
REMOVE_THE_TASK = Wording(
    "disk.remove_the_task",
    "What it wrote is kept in task {task}.",
    "它写下的文件保留在任务 {task} 里。",
    terminal=(
        "Make room and continue, or get the space back: agent-box drop {task}; agent-box prune "
        "--older-than 0s",
        "请腾出空间后接着办，或收回空间：agent-box drop {task}; agent-box prune --older-than 0s",
    ),
    window=(
        "Make room and continue, or drop the task and prune it in a terminal.",
        "请腾出空间后接着办，或放弃该任务，再到终端里清理它。",
    ),
    model="Ask the user to make room, or to drop and prune the task.",
)
NO_ROOM_TO_RECORD = Wording(
    "disk.no_room_to_record",
    "The disk has too little space to record {files}. They stay in the task's copy, and are read "
    "once there is room.",
    "磁盘空间不足，无法记录 {files}。它们留在任务的私有副本里，有空间后会再读取。",
)
