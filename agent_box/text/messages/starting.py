"""Messages that refuse a request to start a worker."""

from . import Wording

PROMPT_OR_COMMAND = Wording(
    "starting.prompt_or_command",
    "Give either a prompt for an agent, or `argv` for a command.",
    "请给出智能体的提示词，或用 `argv` 给出命令，二者只能选一个。",
)
EMPTY_PROMPT = Wording(
    "starting.empty_prompt",
    "The prompt is empty. Say what the agent should do.",
    "提示词是空的。请写明要智能体做什么。",
)
NUL_IN_PROMPT = Wording(
    "starting.nul_in_prompt",
    "The prompt holds NUL bytes, as text saved in UTF-16 does, or a file that is not text. "
    "Save it as UTF-8.",
    "提示词里有 NUL 字节，可能是以 UTF-16 保存的文本，或者不是文本文件。请另存为 UTF-8。",
)
EMPTY_COMMAND = Wording(
    "starting.empty_command", "The command is empty. Name a program.", "命令是空的。请写出程序名。"
)
OPTION_NEEDS_AGENT = Wording(
    "starting.option_needs_agent",
    "",
    "",
    terminal=(
        "--{flag} is for an agent, not a command. Leave it out.",
        "--{flag} 只适用于智能体，不适用于命令。请去掉它。",
    ),
    window=(
        "The option {name} is for an agent, not a command. Leave it out.",
        "选项 {name} 只适用于智能体，不适用于命令。请去掉它。",
    ),
    model="`{name}` is for an agent, not a command. Leave it out.",
)
SCRATCH_AND_WORKTREE = Wording(
    "starting.scratch_and_worktree",
    "",
    "",
    terminal=(
        "--scratch and --worktree each give a folder of their own. Choose one.",
        "--scratch 和 --worktree 各自都会提供单独的文件夹。请只选一个。",
    ),
    window=(
        "A task works in an empty folder or in a private clone. Choose one.",
        "任务只能在空白临时文件夹或独立克隆之一里工作。请只选一个。",
    ),
    model="A task works in an empty folder or in a private clone. Leave `worktree` out.",
)
UNCOMMITTED_NEEDS_CLONE = Wording(
    "starting.uncommitted_needs_clone",
    "",
    "",
    terminal=(
        "--uncommitted says what a private clone starts from. Add --worktree.",
        "--uncommitted 指定的是独立克隆从哪里开始。请加上 --worktree。",
    ),
    window=(
        "Uncommitted changes can only be brought into a clone. Work in a private clone.",
        "未提交的改动只能带进克隆。请改用独立克隆。",
    ),
    model="`uncommitted` says what a private clone starts from. Pass `worktree` too.",
)
GATEWAY_NEEDS_PROFILE = Wording(
    "starting.gateway_needs_profile",
    "The gateway and budgets need a profile's key.",
    "网关和预算需要用到配置里的密钥。",
    terminal=("Name one with -p.", "请用 -p 指定配置。"),
    window=("Choose a profile.", "请选择一个配置。"),
    model="Pass `profile`.",
)
NO_WORKING_DIRECTORY_GIVEN = Wording(
    "starting.no_directory_given",
    "Give `cwd`, the working directory, or ask for `scratch`.",
    "请用 `cwd` 给出工作目录，或改用 `scratch`。",
)
WORKING_DIRECTORY_RELATIVE = Wording(
    "starting.directory_relative",
    "The working directory must be an absolute path, not {path}.",
    "工作目录必须是绝对路径，不能是 {path}。",
)
WORKING_DIRECTORY_MISSING = Wording(
    "starting.directory_missing",
    "",
    "没有文件夹 {path}。",
    terminal=(
        "There is no directory {path}. Create it, or use --cwd or --scratch.",
        "请创建它，或使用 --cwd 或 --scratch。",
    ),
    window=("There is no folder {path}. Choose another.", "请另选一个。"),
    model="There is no directory {path}. Create it, or pass another `cwd`.",
)
WORKING_DIRECTORY_NOT_UTF8 = Wording(
    "starting.directory_not_utf8",
    "{path} leads to {real}, which is not UTF-8. Rename that folder.",
    "{path} 指向 {real}，而这个名字不是 UTF-8。请给那个文件夹改名。",
)
TIME_LIMIT_TOO_LONG = Wording(
    "starting.time_limit_too_long",
    "No worker may run longer than {most}.",
    "每次运行不能超过 {most}。",
    terminal=(
        "Ask for less, or raise job_max_ms in config.toml.",
        "请缩短时间，或调高 config.toml 里的 job_max_ms。",
    ),
    window=(
        "Ask for less, or raise the limit under Settings.",
        "请缩短时间，或在“设置”页调高上限。",
    ),
    model="Pass a smaller `timeout_seconds`.",
)
OPTIONS_TOO_LARGE = Wording(
    "starting.options_too_large",
    "The options are over {kib} KiB. Give fewer.",
    "选项总共超过了 {kib} KiB。请减少一些。",
)
NUL_IN_ARGUMENT = Wording(
    "starting.nul_in_argument",
    "An argument, path or variable holds a NUL byte. Remove it.",
    "某个参数、路径或变量里有 NUL 字节。请去掉它。",
)
ARGUMENT_TOO_LARGE = Wording(
    "starting.argument_too_large",
    "An argument or variable is over Linux's 128 KiB. Pass it in a file.",
    "某个参数或变量超过了 Linux 的 128 KiB 上限。请改用文件传递。",
)

# These leave the refused path out, because the caller may not know what lies outside its folders.
DIRECTORY_OUTSIDE_ROOTS = Wording(
    "starting.directory_outside_roots",
    "The working directory is not inside {roots}.",
    "工作目录不在 {roots} 之内。",
)
REPOSITORY_OUTSIDE_ROOTS = Wording(
    "starting.repository_outside_roots",
    "The repository that the worker would be shown is not inside {roots}.",
    "它会看到的仓库不在 {roots} 之内。",
)
ANY_ALLOWED_FOLDER = Wording(
    "starting.any_allowed_folder", "any allowed folder", "任何允许的文件夹"
)
ONE_OF_THE_ROOTS = Wording("starting.one_of_the_roots", "{others} or {last}", "{others} 或 {last}")

PROFILE_COUNT_TO_COMPARE = Wording(
    "starting.profile_count",
    "Name 1 to {most} `profiles`, and no `profile`.",
    "请在 `profiles` 里给出 1 到 {most} 个配置，并且不要给 `profile`。",
)
COMPARING_NEEDS_PROMPT = Wording(
    "starting.comparing_needs_prompt",
    "Several profiles are for comparing agents. Give them a prompt.",
    "指定多个配置是为了比较智能体。请给它们提示词。",
)
COMPARING_NEEDS_OWN_FOLDERS = Wording(
    "starting.comparing_needs_own_folders",
    "In one folder the agents would overwrite each other's work.",
    "在同一个文件夹里，智能体会互相覆盖对方的成果。",
    terminal=(
        "Add --worktree, which gives each its own clone.",
        "请加上 --worktree，让它们各用一个独立克隆。",
    ),
    window=("Work in a private clone.", "请改用独立克隆。"),
    model="Pass `worktree`, which gives each its own clone.",
)
