"""What every front end says of a worker's stage, its check and what a task left."""

from . import Phrase

STAGES = {
    "setup": Phrase("set-up", "准备环境"),
    "agent": Phrase("agent", "执行"),
    "check": Phrase("check", "检查"),
    "commit": Phrase("commit", "提交"),
    "push": Phrase("push", "推送"),
    "waiting": Phrase("waiting for the usage limit to reset", "等待用量额度恢复"),
}
STAGE_TRIES = {
    "agent": Phrase("agent, try {attempt} of {attempts}", "执行，第 {attempt}/{attempts} 次"),
    "check": Phrase("check {attempt} of {attempts}", "检查，第 {attempt}/{attempts} 次"),
}

VERDICTS = {
    "passed": Phrase("check passed", "检查通过"),
    "failed": Phrase("check failed", "检查未通过"),
    "altered": Phrase("check altered", "检查被改动"),
    "stale": Phrase("check stale", "检查已过时"),
    "unfinished": Phrase("check unfinished", "检查未做完"),
    "not_run": Phrase("check not run", "检查未运行"),
    "unchecked": Phrase("not checked", "未经检查"),
}
VERDICTS_AFTER_TRIES = {
    "passed": Phrase("check passed on try {attempts}", "第 {attempts} 次检查通过"),
    "failed": Phrase("check failed after {attempts} tries", "检查 {attempts} 次仍未通过"),
}
SHORT_VERDICTS = {
    "passed": Phrase("passed", "通过"),
    "failed": Phrase("failed", "未通过"),
    "altered": Phrase("altered", "被改动"),
    "stale": Phrase("stale", "已过时"),
    "unfinished": Phrase("unfinished", "未做完"),
    "not_run": Phrase("not run", "未运行"),
    "unchecked": Phrase("none", "无"),
}
STALE_AFTER = {
    "passed": Phrase("check stale, after a pass on other files", "检查已过时（文件变动前曾通过）"),
    "failed": Phrase("check stale, after a failure", "检查已过时（此前未通过）"),
    "altered": Phrase("check stale, after it was altered", "检查已过时（此前被改动）"),
}
ALTERED_FILES = Phrase(
    "The check passes only with the task's changes to:",
    "只有带上任务对这些文件的改动，检查才能通过：",
)
WITH_ORIGINALS = Phrase("With those as they were, it fails:", "这些文件保持原样时，检查不通过：")

REWOUND_TO = Phrase("rewound to #{id}", "已回退到 #{id}")
HELD = Phrase("held", "未应用")
APPLIED = {
    "all": Phrase("yes", "是"),
    "some": Phrase("partly", "部分"),
    "none": Phrase("no", "否"),
}
WHERE = {
    "all": Phrase("in your folder", "已在你的目录里"),
    "some": Phrase("partly in your folder", "部分已在你的目录里"),
    "none": Phrase("not in your folder", "不在你的目录里"),
}
ONE_FILE = Phrase("1 file", "1 个文件")
FILES = Phrase("{count} files", "{count} 个文件")
