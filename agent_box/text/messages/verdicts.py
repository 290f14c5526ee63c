"""Messages about a verdict that no longer holds, and about work that is not applied as asked."""

from . import Wording


def _needs_force(name: str, en: str, zh: str) -> Wording:
    return Wording(
        f"verdicts.{name}",
        f"Nothing was applied, because {en}.",
        f"改动没有应用，因为{zh}。",
        terminal=(
            "`agent-box check {task}` runs the check again, and --force takes the work as it is.",
            "`agent-box check {task}` 可重新检查；加 --force 则照原样应用。",
        ),
        window=("Run the check again, or apply it anyway.", "请重新检查，或强制应用。"),
        model="Call delegate_continue on #{task} to have it fixed. Only the user can insist.",
    )


FAILED_NEEDS_FORCE = _needs_force(
    "failed_needs_force", "the check failed: `{command}`", "检查没有通过：`{command}`"
)
FAILED_BEFORE_NEEDS_FORCE = _needs_force(
    "failed_before_needs_force",
    "the check failed, and has not run since the files changed: `{command}`",
    "检查没有通过，而且文件改动之后还没有重新检查：`{command}`",
)
UNRESOLVED_CONFLICTS = Wording(
    "verdicts.unresolved_conflicts",
    "Nothing was applied, because unresolved conflicts are still in {files}.",
    "改动没有应用，因为 {files} 里还有未解决的冲突。",
    terminal=(
        'Have them resolved with `agent-box continue {task} "Resolve the conflicts."`, '
        "or apply those files by name.",
        '可用 `agent-box continue {task} "解决冲突。"` 让智能体解决，或按名字应用这些文件。',
    ),
    window=(
        "Send the agent a follow-up that asks it to resolve them.",
        "请接着让智能体解决。",
    ),
    model="Call delegate_continue on #{task}, and ask the agent to resolve them.",
)
MARKERS_NEED_FORCE = Wording(
    "verdicts.markers_need_force",
    "Nothing was applied, because conflict markers are still in {files}.",
    "改动没有应用，因为 {files} 里还有冲突标记。",
    terminal=(
        'Have them resolved with `agent-box continue {task} "Resolve the conflicts."`. '
        "If they are meant as text: agent-box apply {task} --force",
        '可用 `agent-box continue {task} "解决冲突。"` 让智能体解决。'
        "如果它们本来就是正文：agent-box apply {task} --force",
    ),
    window=(
        "Have the agent resolve them, or apply it anyway if they are meant as text.",
        "请让智能体解决；如果它们本来就是正文，可以强制应用。",
    ),
    model="Call delegate_continue on #{task}, and ask the agent to resolve them.",
)


def _stale(name: str, en: str, zh: str) -> Wording:
    return Wording(
        f"verdicts.{name}",
        en,
        zh,
        terminal=(
            "`agent-box check {task}` judges the files as they are now.",
            "`agent-box check {task}` 可检查文件现在的样子。",
        ),
        window=("Run the check again to judge them.", "重新检查即可得到新的结果。"),
        model="delegate_continue on #{task} runs the check again.",
    )


FILES_CHANGED = _stale(
    "files_changed",
    "The task's files have changed since its check ran, so the verdict is stale.",
    "任务的文件在检查之后有了改动，所以检查结果已过时。",
)
FOLDER_MOVED_ON = _stale(
    "folder_moved_on",
    "Your folder has changes that the check did not see, so the verdict is stale.",
    "你的目录里有检查没见过的改动，所以检查结果已过时。",
)
