"""Messages about a project's set-up and check, and about the file that names them."""

from . import Wording

# Front ends branch on the codes of these two, to tell a failed check from another failure.
CHECK_FAILED = Wording(
    "check.failed",
    "The check failed with exit code {exit_code}.",
    "检查未通过（退出码 {exit_code}）。",
)
CHECK_FAILED_AFTER_TRIES = Wording(
    "check.failed_after_tries",
    "The check failed with exit code {exit_code} after {tries} tries.",
    "检查 {tries} 次仍未通过（退出码 {exit_code}）。",
)
CHECK_PASSED = Wording("check.passed", "The check passed.", "检查通过。")
CHECK_PASSED_AFTER_TRIES = Wording(
    "check.passed_after_tries", "The check passed after {tries} tries.", "第 {tries} 次检查通过。"
)
CHECK_RUNS_AGAIN = Wording(
    "check.runs_again",
    "The check passes with the task's changes to {files}. It now runs again without them.",
    "带着任务对 {files} 的改动，检查通过。现在去掉这些改动再检查一次。",
)
CHECK_IS_ALTERED = Wording(
    "check.altered",
    "The check passes only with the task's changes to {files}.",
    "只有带着任务对 {files} 的改动，检查才通过。",
)
SETUP_COMMAND_FAILED = Wording(
    "check.setup_failed",
    "The set-up failed with exit code {exit_code}, so nothing else was started.",
    "准备环境失败（退出码 {exit_code}），之后的步骤都没有开始。",
)
RETRY_NEEDS_CHECK = Wording(
    "check.retry_needs_check",
    "",
    "",
    terminal=(
        "--retry sends a failed check back to the agent, and there is no check. "
        "Add --check, or set check in {file}.",
        "--retry 会把未通过的检查发回给智能体，但现在没有检查命令。"
        "请加上 --check，或在 {file} 里设置 check。",
    ),
    window=("Retries need a check.", "重试需要先填写检查命令。"),
    model="`retry` sends a failed check back to the agent, and there is no check. Pass `check`.",
)
RETRY_LACKS_CONVERSATION = Wording(
    "check.retry_lacks_conversation",
    "The agent named no conversation, so the failed check could not go back to it.",
    "智能体没有给出对话编号，所以无法把未通过的检查发回给它。",
)
SETUP_IS_THE_USERS = Wording(
    "check.setup_is_the_users",
    "{file} has the project's check, and another set-up could change what that judges. "
    "Leave the set-up out, and ask for those steps in the prompt.",
    "{file} 里有项目的检查，换用别的准备命令可能改变检查的对象。"
    "请不要另给准备命令，改在提示词里说明这些步骤。",
)
TASK_LACKS_CHECK = Wording(
    "check.task_lacks_check",
    "Task #{id} has no check. Give a command to run.",
    "任务 #{id} 没有检查命令。请给出要运行的命令。",
)
CHECK_RUNS_IN_SUBFOLDER = Wording(
    "check.runs_in_subfolder",
    "This task sees only {folder}, so the commands in {file} will run there, "
    "not at the project's top.",
    "这个任务只能看到 {folder}，所以 {file} 里的命令将在那里运行，而不是在项目的顶层。",
)
TOP_IS_NOT_COPIED = Wording(
    "check.top_not_copied",
    "The set-up or the check is to run in {top}, but git does not track {folder}, so a task there "
    "has nothing around it.",
    "准备命令或检查要在 {top} 运行，但 git 不跟踪 {folder}，所以那里的任务看不到它周围的内容。",
    terminal=(
        "Give a --setup and a --check of its own, or --no-setup and --no-check.",
        "请给它单独的 --setup 和 --check，或者加上 --no-setup 和 --no-check。",
    ),
    window=("Give it a set-up and a check of its own.", "请给它单独的准备命令和检查。"),
    model="Pass a `cwd` that git tracks.",
)
SETUP_FAILS_ON_COMMIT = Wording(
    "check.setup_fails_on_commit",
    "The set-up or an install failed on the files to be committed, so the check runs without it.",
    "准备命令或安装在将要提交的文件上失败了，所以检查在没有它的情况下运行。",
)

PROJECT_FILE_NOT_PLAIN = Wording(
    "check.file_not_plain",
    "{path} is a link or a folder. Put a plain file there.",
    "{path} 是链接或文件夹。请换成普通文件。",
)
PROJECT_FILE_TOO_LARGE = Wording(
    "check.file_too_large",
    "{path} is over {kib} KiB. Move long commands into a script.",
    "{path} 超过了 {kib} KiB。请把长命令移到脚本里。",
)
PROJECT_FILE_SETS_OPTION = Wording(
    "check.file_sets_option",
    "{key} cannot be set by a project, only its commands and tests. "
    "Give it with the run, or in a profile.",
    "项目只能设置它的命令和 tests，不能设置 {key}。请在运行时或在配置里给出它。",
)
PROJECT_FILE_HOLDS_NUL = Wording(
    "check.file_holds_nul",
    "{key} holds a NUL byte. Remove it.",
    "{key} 里有 NUL 字节。请去掉它。",
)
TEST_PATTERN_MALFORMED = Wording(
    "check.test_pattern_malformed",
    "tests can only add files to the check, and {pattern} names none. Write a pattern such as "
    '"qa/" or "*.expected".',
    'tests 只能给检查添加文件，而 {pattern} 没有指明任何文件。请写成 "qa/" 或 "*.expected" 这样。',
)
PROJECT_FILE_CHANGED = Wording(
    "check.file_changed",
    "{file} changed during the run. This task keeps the check that it began with, but a new task "
    "would use the changed file: look at it first.",
    "{file} 在运行期间被修改。本任务仍用原来的检查，但新任务会用改过的文件：请先查看。",
)
