"""Taking a task back to where one of its workers left it."""

from . import Wording

WORKER_LEFT_NO_STATE = Wording(
    "rewinding.worker_left_no_state",
    "No state of the task's files was recorded for #{id}. Choose another of the task's workers.",
    "没有记录 #{id} 留下的文件状态。请选择这个任务的另一次执行。",
)
NEVER_REWOUND = Wording(
    "rewinding.never_rewound",
    "Task #{task} was never rewound, so there is nothing to take back.",
    "任务 #{task} 没有回退过，所以没有可以取消的回退。",
)
REWIND_CONFLICT = Wording(
    "rewinding.conflict",
    "Nothing was rewound. The later work is in {folder}, and you have since changed the same "
    "lines or files: {files}.",
    "没有回退。后来的改动已在 {folder} 里，而你之后改过相同的行或文件：{files}。",
    terminal=(
        "Add --keep-both to keep your version beside each.",
        "可以加上 --keep-both，把你的版本保留在旁边。",
    ),
    window=(
        "Press Keep both to keep your version beside each.",
        "可以点“两个都保留”，把你的版本保留在旁边。",
    ),
    model="Ask the user how to go on.",
)
WORK_IS_ON_OTHER_BRANCH = Wording(
    "rewinding.work_is_on_other_branch",
    "Nothing was rewound, because the later work was applied on {branch}, and your folder is on "
    "another branch now. Switch back first.",
    "没有回退，因为后来的改动应用在 {branch} 上，而你的文件夹现在位于别的分支。请先切换回去。",
)
EARLIER_WORK_WAITS = Wording(
    "rewinding.earlier_work_waits",
    "The earlier work came to your folder with the later work, and goes out with it. On its own it "
    "has a reason to be held, or conflicts with your changes.",
    "早先的改动是随后来的改动一起应用的，所以也一起撤出。它单独应用时会被搁置，或与你的改动冲突。",
    terminal=("To take it: agent-box apply {task}", "如需应用：agent-box apply {task}"),
    window=("Press Apply to take it.", "如需应用，请点“应用”。"),
    model="The user can review task #{task} and apply it.",
)
IGNORED_FILES_STAY = Wording(
    "rewinding.ignored_files_stay",
    "Files that git ignores are not rewound, so these stay in the task as they are: {files}.",
    "被 git 忽略的文件不会回退，所以这些文件在任务里保持现状：{files}。",
)
INNER_COMMITS_STAY = Wording(
    "rewinding.inner_commits_stay",
    "These repositories are no submodules, so their files are rewound and their commits are not: "
    "{folders}.",
    "这些仓库不是子模块，所以只回退文件，不回退提交：{folders}。",
)
