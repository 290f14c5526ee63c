"""The window's names for the run options. Each option that a form offers needs one."""

from . import Phrase

LABELS = {
    "timeout_ms": Phrase("Time limit", "时间上限"),
    "model": Phrase("Model", "模型"),
    "slash": Phrase("Send as a slash command", "作为斜杠命令发送"),
    "scratch": Phrase("An empty folder", "空白临时文件夹"),
    "worktree": Phrase("A private git clone", "独立的 git 克隆"),
    "uncommitted": Phrase("Clone my uncommitted changes", "克隆时带上未提交的改动"),
    "sync": Phrase("First merge my changes", "先合并我的改动"),
    "snapshot": Phrase("Work on a private copy", "在私有副本里工作"),
    "secrets": Phrase("Give it my secret files", "带上我的密钥文件"),
    "setup": Phrase("Set-up command", "准备环境的命令"),
    "check": Phrase("Check", "检查命令"),
    "retry": Phrase("Retries", "重试次数"),
    "repo": Phrase("Show the whole repository", "可读整个仓库"),
    "net": Phrase("Network", "网络"),
    "allow_hosts": Phrase("Allowed hosts", "允许的主机"),
    "memory_bytes": Phrase("Memory limit", "内存上限"),
    "gateway": Phrase("Gateway", "网关"),
    "max_tokens": Phrase("Budget in tokens", "token 预算"),
    "max_cost": Phrase("Budget in dollars", "美元预算"),
    "wait_for_limit": Phrase("Wait out a usage limit", "等待用量额度恢复"),
}
EXAMPLES = {"check": "make test", "setup": "npm ci", "allow_hosts": "@npm, example.com"}
SUCH_AS = Phrase("Such as {example}", "例如 {example}")
NONE = Phrase("None", "无")
_NO_LIMIT = Phrase("No limit", "不限")
UNSET = {
    "timeout_ms": Phrase("The longest run", "最长运行时间"),
    "model": Phrase("The agent's own", "智能体自己的设置"),
    "allow_hosts": Phrase("Only the project's", "仅项目允许的主机"),
    "gateway": Phrase("For an API key", "仅用于 API 密钥"),
    "memory_bytes": _NO_LIMIT,
    "max_tokens": _NO_LIMIT,
    "max_cost": _NO_LIMIT,
}
SOURCES = {
    "default": Phrase("default", "默认"),
    "settings": Phrase("from Settings", "来自设置"),
    "profile": Phrase("from the profile", "来自配置"),
    "project": Phrase("from .agent-box.toml", "来自 .agent-box.toml"),
    "task": Phrase("from the task", "沿用本任务"),
    "implied": Phrase("from another setting", "随其他选项而定"),
    "batch": Phrase("as in every batch", "批量任务都如此"),
    "typed": Phrase("set here", "在此设定"),
}
SETTING = Phrase("{label}: {value} ({source})", "{label}：{value}（{source}）")
ON = Phrase("On", "开")
OFF = Phrase("Off", "关")
WRONG = Phrase("{label}: {problem}", "{label}：{problem}")
