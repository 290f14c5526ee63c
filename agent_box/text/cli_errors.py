"""The errors that the command line raises itself. They never cross the wire, so have no code."""

from . import Phrase

ID_MISSING = Phrase(
    "An id is missing. Write 7, not #7: an unquoted # starts a shell comment. "
    "`agent-box status` shows the ids.",
    "缺少编号。请写 7 而不是 #7：不加引号的 # 会被 shell 当作注释。`agent-box status` 可查看编号。",
)
NOT_AN_ID = Phrase(
    "{text!r} is not an id. Give a worker's number, such as 7, or last.",
    "{text!r} 不是编号。请给出一个编号（例如 7），或者 last。",
)
NOT_A_COUNT = Phrase(
    "give a whole number, 0 or more, not {text!r}", "请给出不小于 0 的整数，而不是 {text!r}"
)
VARIABLE_NOT_SET = Phrase(
    "{name} is not set. Export it, or give --env {name}=VALUE.",
    "{name} 没有设置。请先导出它，或使用 --env {name}=VALUE。",
)
BAD_FLAG_VALUE = Phrase("--{flag}: {cause}", "--{flag}：{cause}")
SINCE_NEEDS_UNIT = Phrase(
    "--since needs a unit: write {number}h or {number}d.",
    "--since 需要单位：请写 {number}h 或 {number}d。",
)
AGE_NEEDS_UNIT = Phrase(
    "--older-than {number} needs a unit. For days, write {number}d.",
    "--older-than {number} 需要单位。若指天数，请写 {number}d。",
)

NOTHING_TO_RUN = Phrase(
    'Give one prompt in quotes, as in `agent-box run -p work "fix the tests"`, '
    "or a command after --, as in `agent-box run -- make test`. "
    "For a prompt that is piped in, give - in its place.",
    '请给出一段加引号的提示词，例如 `agent-box run -p work "fix the tests"`；'
    "或在 -- 之后给出命令，例如 `agent-box run -- make test`。提示词来自管道时，请用 - 代替它。",
)
EXPLAIN_ONE_PROFILE = Phrase(
    "--explain shows one profile at a time. Give one -p.",
    "--explain 一次只能显示一个配置。请只给一个 -p。",
)
SCRATCH_WITH_CWD = Phrase(
    "--scratch makes its own directory. Leave out --cwd.", "--scratch 会自建目录。请去掉 --cwd。"
)
PROMPT_IS_UTF16 = Phrase(
    "The piped prompt is not UTF-8 (it is UTF-16). Save it as UTF-8.",
    "管道传入的提示词不是 UTF-8（而是 UTF-16）。请存为 UTF-8。",
)
PROMPT_NOT_UTF8 = Phrase(
    "The piped prompt is not UTF-8 (at byte {offset}). Save it as UTF-8.",
    "管道传入的提示词不是 UTF-8（第 {offset} 字节处）。请存为 UTF-8。",
)
SEVERAL_PROMPTS = Phrase(
    "continue takes one prompt, in quotes. To run a command there: {command}",
    "continue 只接受一段加引号的提示词。要在那里运行命令：{command}",
)
COMMAND_MISSING = Phrase(
    "Give a command after --, as in `agent-box exec {id} -- make test`.",
    "请在 -- 之后给出命令，例如 `agent-box exec {id} -- make test`。",
)
ONE_TASK_TO_COMPARE = Phrase(
    "That is only task #{id}. Name two or more to compare; `agent-box tasks` lists them.",
    "这里只有任务 #{id}。请给出至少两个任务来比较；`agent-box tasks` 可列出任务。",
)
TWO_CHECKS = Phrase(
    "Give one command: in quotes, or after --.", "请只给一条命令：放在引号里，或写在 -- 之后。"
)
IDS_WITH_SEEN = Phrase("Give ids or --seen, not both.", "编号和 --seen 只能给一种。")

PROFILE_MISSING = Phrase(
    "Name a profile: agent-box {command} NAME. `agent-box list` shows them.",
    "请指定配置：agent-box {command} NAME。`agent-box list` 可列出配置。",
)
TYPE_MISSING = Phrase(
    "Say which agent the profile is for: --type {types}", "请指明配置用于哪个智能体：--type {types}"
)
ACP_COMMAND_MISSING = Phrase(
    "Say what starts the agent, as in: --command 'kimi acp'",
    "请给出启动智能体的命令，例如：--command 'kimi acp'",
)
NO_SUCH_VARIABLE = Phrase(
    "Profile {profile} has no variable {name!r}. It has: {known}.",
    "配置 {profile} 没有环境变量 {name!r}。现有的是：{known}。",
)
NO_VARIABLES = Phrase("none", "无")
PROFILE_NEEDS_EDITOR = Phrase(
    "{cause} To open it: agent-box edit {name}", "{cause}要打开它：agent-box edit {name}"
)
NO_REMOTE_EDITOR = Phrase(
    "No editor can open a file at the far end of a relay. "
    "Say what to change instead; `agent-box edit --help` lists the options.",
    "编辑器无法打开中继另一端的文件。请直接说明要改什么；`agent-box edit --help` 列出了各个选项。",
)
NO_TERMINAL_FOR_EDITOR = Phrase(
    "There is no terminal for an editor. "
    "Say what to change instead; `agent-box edit --help` lists the options.",
    "没有可供编辑器使用的终端。请直接说明要改什么；`agent-box edit --help` 列出了各个选项。",
)
EDITOR_FAILED = Phrase(
    "The editor ({editor}) ended with exit code {code}. Set EDITOR, or open {path} yourself.",
    "编辑器（{editor}）以退出码 {code} 结束。请设置 EDITOR，或自行打开 {path}。",
)

SESSION_NUMBER_MISSING = Phrase(
    "Give the session's number. `agent-box sessions` lists them.",
    "请给出会话的编号。`agent-box sessions` 可列出会话。",
)
NOT_AN_EXIT_CODE = Phrase(
    "{text!r} is not an exit code. Give a whole number, such as 0.",
    "{text!r} 不是退出码。请给出整数，例如 0。",
)

MCP_EXTRA_MISSING = Phrase(
    "The MCP server needs the mcp extra. Install agent-box again with it: "
    "`pipx install --force '.[gui,mcp]'` in its checkout.",
    "MCP 服务器需要 mcp 附加组件。"
    "请在源码目录里运行 `pipx install --force '.[gui,mcp]'` 重新安装 agent-box。",
)
UNUSABLE_MCP_DIRECTORY = Phrase(
    "No worker can work in {path}. {cause} Name a project's folder with --dir.",
    "无法在 {path} 里工作。{cause}请用 --dir 指定项目的文件夹。",
)
NO_SUCH_DIRECTORY = Phrase("There is no such directory.", "没有这个文件夹。")
