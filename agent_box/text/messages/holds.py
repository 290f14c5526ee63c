"""Why a task's changes were not applied: one sentence each, and the way to go on."""

from . import Wording
from .review import WAYS_OUT


def _held(name: str, en: str, zh: str) -> Wording:
    """A reason after which the user only has to look, and then apply."""
    return Wording(
        f"holds.{name}",
        f"Nothing was applied, because {en}.",
        f"改动没有应用，因为{zh}。",
        terminal=(
            "Read `agent-box diff {task}`, and take it with: agent-box apply {task}",
            "请先看 `agent-box diff {task}`，确认后运行：agent-box apply {task}",
        ),
        window=(
            "Read its changes, and press Apply to take them.",
            "请先查看改动，确认后点“应用”。",
        ),
        model="The user can review task #{task} and apply it.",
    )


def _held_for_follow_up(name: str, en: str, zh: str) -> Wording:
    """A reason that the agent can remove."""
    return Wording(
        f"holds.{name}",
        f"Nothing was applied, because {en}.",
        f"改动没有应用，因为{zh}。",
        terminal=(
            'To have the agent resolve that: agent-box continue {task} "Resolve the conflicts."',
            '如需让智能体解决：agent-box continue {task} "解决冲突。"',
        ),
        window=("Send the agent a follow-up that asks it to resolve that.", "请接着让智能体解决。"),
        model="Call delegate_continue on #{task}, and ask the agent to resolve that.",
    )


DID_NOT_END_WELL = _held("did_not_end_well", "#{id} did not finish well", " #{id} 没有顺利完成")
CUT_SHORT = _held("cut_short", "the work was cut short", "工作被中断了")
REWOUND = _held("rewound", "the task was rewound", "任务被回退了")
STOPPED_BEFORE_APPLYING = _held(
    "stopped_before_applying", "#{id} was stopped just as it finished", " #{id} 在刚完成时被停止了"
)
ENDED_UNSUPERVISED = _held(
    "ended_unsupervised",
    "no supervisor was running when the terminal was left",
    "退出终端时监管进程没有在运行",
)
CHECK_DID_NOT_PASS = Wording(
    "holds.check_did_not_pass",
    "Nothing was applied, because the check did not pass.",
    "改动没有应用，因为检查没有通过。",
    terminal=(
        "To take the work as it is: agent-box apply {task} --force",
        "如需照原样应用：agent-box apply {task} --force",
    ),
    window=("Have it fixed, or apply it anyway.", "请让智能体修复，或强制应用。"),
    model="Call delegate_continue on #{task} to have it fixed. Only the user can insist.",
)
CHECK_FAILED_BEFORE = Wording(
    "holds.check_failed_before",
    "Nothing was applied, because the check failed, and has not run since the files changed.",
    "改动没有应用，因为检查没有通过，而且文件改动之后还没有重新检查。",
    terminal=(
        "To judge them as they are now: agent-box check {task}",
        "如需检查它们现在的样子：agent-box check {task}",
    ),
    window=("Run the check again.", "请重新检查。"),
    model="delegate_continue on #{task} runs the check again.",
)
CHECK_ALTERED = _held(
    "check_altered",
    "the check passes only with the task's changes to {files}",
    "只有带上任务对 {files} 的改动，检查才能通过",
)
NOT_CHECKED = _held(
    "not_checked", "the task's check has not judged these changes", "任务的检查还没有验证过这些改动"
)
CHECKED_LATER = _held(
    "checked_later",
    "the task was already held when its check passed",
    "检查通过时，任务的改动已经被保留",
)
ENDED_ON_OTHER_BRANCH = _held(
    "ended_on_other_branch",
    "the task began on {began} and ended on {branch}",
    "任务从 {began} 开始，却结束在 {branch} 上",
)
USER_SWITCHED_BRANCH = _held(
    "user_switched_branch",
    "the task began on {began} and your folder is now on {branch}",
    "任务从 {began} 开始，而你的文件夹现在位于 {branch}",
)
STASHED = Wording(
    "holds.stashed",
    "Nothing was applied, because the task left your uncommitted work in a stash, so applying it "
    "would remove that work.",
    "改动没有应用，因为任务把你未提交的改动留在了 stash 里，应用它会删掉这些改动。",
    terminal=(
        'To have it put back, run `agent-box continue {task} "Pop the stash."`. '
        "To go without it: agent-box apply {task}",
        '如需放回这些改动，请运行 `agent-box continue {task} "恢复 stash。"`。'
        "如果不要它们：agent-box apply {task}",
    ),
    window=(
        "Send the agent a follow-up that asks it to pop the stash.",
        "请接着让智能体恢复 stash。",
    ),
    model="Call delegate_continue on #{task}, and ask the agent to pop the stash.",
)
OBEYED_FILES = _held(
    "obeyed_files",
    "the task changed what programs obey unasked: {files}",
    "任务改动了程序会自动执行的文件：{files}",
)
COMMITTED_SECRETS = _held(
    "committed_secrets",
    "the task committed its own version of a file with your secrets: {files}",
    "任务提交了含有你的密钥的文件的另一个版本：{files}",
)
UNREADABLE = _held(
    "unreadable",
    "some of the task's files cannot be read: {files}",
    "任务里有文件无法读取：{files}",
)
CONFLICTS = Wording(
    "holds.conflicts",
    "Nothing was applied, because the task's changes conflict with yours in {files}.",
    "改动没有应用，因为任务的改动与你的改动在 {files} 有冲突。",
    **WAYS_OUT,
)
UNRESOLVED = _held_for_follow_up(
    "unresolved",
    "the task left conflicts unresolved in {files}",
    "任务在 {files} 里留下了未解决的冲突",
)
COULD_NOT_BE_APPLIED = Wording(
    "holds.could_not_be_applied",
    "{reason}",
    "{reason}",
    terminal=(
        "The task keeps its changes. Take them with: agent-box apply {task}",
        "改动还保留在任务里。如需应用：agent-box apply {task}",
    ),
    window=(
        "The task keeps its changes, and Apply takes them.",
        "改动还保留在任务里，可以点“应用”。",
    ),
    model="Task #{task} keeps its changes, and the user can apply them.",
)
