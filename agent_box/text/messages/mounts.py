"""Messages about the folders that a sandbox is asked to show."""

from . import Wording

HOME_NOT_ABSOLUTE = Wording(
    "mounts.home_not_absolute",
    "HOME is {value}. Set it to an absolute path.",
    "HOME 的值是 {value}。请把它设为绝对路径。",
)
MOUNT_SOURCE_MISSING = Wording(
    "mounts.mount_source_missing",
    "{path} is missing, or is reached through a link. Check what is there now before you try "
    "again.",
    "{path} 不存在，或要经过链接才能到达。请先查看那里现在是什么，再重试。",
)
PROFILE_FOLDER_TAKEN = Wording(
    "mounts.profile_folder_taken",
    "{path} is where the agent sees its profile, so the host's own cannot be shown there. Name a "
    "folder inside it, or run without the profile.",
    "智能体在 {path} 看到的是它的配置，所以不能在那里显示本机的同名文件夹。请指定其中的子文件夹，"
    "或不带配置运行。",
)
PROGRAM_NOT_SHOWN = Wording(
    "mounts.program_not_shown",
    "{program} is really {real}, which the sandbox does not show.",
    "{program} 实际上是 {real}，沙箱里看不到它。",
    terminal=(
        "If that is the program you mean, add its folder with --ro.",
        "如果你要的就是这个程序，请用 --ro 加入它的文件夹。",
    ),
    window=(
        "If that is the program you mean, add its folder to ro in the profile's profile.toml.",
        "如果你要的就是这个程序，请把它的文件夹加入该配置 profile.toml 的 ro。",
    ),
    model="If that is the program you mean, ask the user to let the profile read its folder.",
)
VENV_PYTHON_NOT_SHOWN = Wording(
    "mounts.venv_python_not_shown",
    "The venv {venv} will not work: its Python is {python}, which is not in a known kind of "
    "installation.",
    "虚拟环境 {venv} 将无法使用：它的 Python 是 {python}，不属于已知的安装方式。",
    terminal=(
        "If that is the Python you mean, add its folder with --ro.",
        "如果你要的就是这个解释器，请用 --ro 加入它的文件夹。",
    ),
    window=(
        "If that is the Python you mean, add its folder to ro in the profile's profile.toml.",
        "如果你要的就是这个解释器，请把它的文件夹加入该配置 profile.toml 的 ro。",
    ),
    model="If that is the Python you mean, ask the user to let the profile read its folder.",
)
REPO_OPTION_NEEDS_REPOSITORY = Wording(
    "mounts.repo_option_needs_repository",
    "",
    "",
    terminal=(
        "--repo needs a git repository, and {cwd} is not in one. Leave it out.",
        "--repo 需要 git 仓库，而 {cwd} 不在仓库里。请去掉它。",
    ),
    window=(
        "{cwd} is not in a git repository. Turn “Show the whole repository” off.",
        "{cwd} 不在 git 仓库里。请关闭“可读整个仓库”。",
    ),
    model="The profile shows the whole repository, and {cwd} is not in one. Choose another "
    "directory or profile.",
)
NO_GIT_IN_SUBFOLDER = Wording(
    "mounts.no_git_in_subfolder",
    "Git will not work here, as this is a subfolder of {top}.",
    "这里是 {top} 的子文件夹，所以 git 无法使用。",
    terminal=("Add --repo for that.", "如需使用，请加上 --repo。"),
    window=("To use git, turn “Show the whole repository” on.", "如需使用，请打开“可读整个仓库”。"),
    model="If the job needs git, start it at the repository's top.",
)
REPOSITORY_LEFT_OUT = Wording(
    "mounts.repository_left_out",
    "Git will not work here, as this is a subfolder of {top} and the rest of it is left out.",
    "这里是 {top} 的子文件夹，而仓库的其余部分没有带入，所以 git 无法使用。",
    terminal=("To use git, run without --no-repo.", "如需使用，请去掉 --no-repo。"),
    window=("To use git, turn “Show the whole repository” on.", "如需使用，请打开“可读整个仓库”。"),
    model="If the job needs git, start it at the repository's top.",
)
CWD_NOT_ABSOLUTE = Wording(
    "mounts.cwd_not_absolute",
    "The working directory {cwd} must be an absolute path.",
    "工作目录 {cwd} 必须是绝对路径。",
)
CWD_REFUSED = Wording(
    "mounts.cwd_refused",
    "{problem}",
    "{problem}",
    terminal=(
        "Name a project's folder with --cwd, or use --scratch for an empty one.",
        "请用 --cwd 指定项目的文件夹，或用 --scratch 在空文件夹里工作。",
    ),
    window=(
        "Choose a project's folder, or work in an empty folder.",
        "请选择项目的文件夹，或改用空白临时文件夹。",
    ),
    model="Give a project's folder as cwd.",
)
CWD_NOT_A_FOLDER = Wording(
    "mounts.cwd_not_a_folder",
    "The working directory {cwd} is not a folder.",
    "工作目录 {cwd} 不是文件夹。",
)
CWD_DOES_NOT_EXIST = Wording(
    "mounts.cwd_does_not_exist",
    "The working directory {cwd} does not exist.",
    "工作目录 {cwd} 不存在。",
)
CWD_LEAVES_COPY = Wording(
    "mounts.cwd_leaves_copy",
    "The working directory {cwd} leads out of the private copy through a link.",
    "工作目录 {cwd} 经链接指向了私有副本之外。",
)
CWD_HOLDS_HOME = Wording(
    "mounts.cwd_holds_home",
    "The working directory {cwd} would give the worker your whole home folder.",
    "以 {cwd} 为工作目录会把你的整个主目录交给沙箱。",
)
CWD_IN_OWN_STATE = Wording(
    "mounts.cwd_in_own_state",
    "The working directory {cwd} is part of agent-box's own state.",
    "工作目录 {cwd} 属于 agent-box 自己的数据。",
)
CWD_IN_SYSTEM = Wording(
    "mounts.cwd_in_system",
    "The working directory {cwd} belongs to the running system.",
    "工作目录 {cwd} 属于正在运行的系统。",
)
CWD_PATH_REFUSED = Wording(
    "mounts.cwd_path_refused",
    "",
    "",
    terminal=("--cwd {path}: {problem}", "工作目录 --cwd {path}：{problem}"),
    window=("The working directory {path}: {problem}", "工作目录 {path}：{problem}"),
    model="The working directory {path}: {problem}",
)
RO_PATH_REFUSED = Wording(
    "mounts.ro_path_refused",
    "",
    "",
    terminal=("--ro {path}: {problem}", "--ro {path}：{problem}"),
    window=("The read-only path {path}: {problem}", "只读路径 {path}：{problem}"),
    model="The read-only path {path}: {problem}",
)
RW_PATH_REFUSED = Wording(
    "mounts.rw_path_refused",
    "",
    "",
    terminal=("--rw {path}: {problem}", "--rw {path}：{problem}"),
    window=("The writable path {path}: {problem}", "可写路径 {path}：{problem}"),
    model="The writable path {path}: {problem}",
)
PATH_THROUGH_WORKERS_LINK = Wording(
    "mounts.path_through_workers_link",
    "it leads to {real} through a link that a worker could have made. If you mean that path, "
    "name it.",
    "它经链接指向 {real}，而这个链接可能是沙箱里的程序建的。如果你要的就是那个路径，请直接写出它。",
)
PATH_IS_THE_COPY = Wording(
    "mounts.path_is_the_copy",
    "the worker's private copy is at that path. Leave it out, or name a folder inside it.",
    "任务的私有副本就在这个路径上。请去掉它，或指定其中的子文件夹。",
)
PATH_TO_SHOW_MISSING = Wording(
    "mounts.path_to_show_missing",
    "there is no such file or folder. Check the path.",
    "没有这个文件或文件夹。请检查路径。",
)
PATH_IN_OWN_STATE = Wording(
    "mounts.path_in_own_state",
    "agent-box's own state is never shown to a worker. Copy what the worker needs to another "
    "folder.",
    "agent-box 自己的数据从不向沙箱开放。请把需要的内容复制到别的文件夹。",
)
PATH_OPENS_SYSTEM = Wording(
    "mounts.path_opens_system",
    "that would open the whole system to the worker. Name something narrower.",
    "这会把整个系统向沙箱开放。请指定更小的范围。",
)
