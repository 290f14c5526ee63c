"""What the stub agent acts out for the screenshots."""

BEFORE = '''\
"""Writes a report for a spreadsheet."""

from pathlib import Path

COLUMNS = ("date", "customer", "amount")


def export(rows, out):
    out.write(",".join(COLUMNS) + "\\n")
    for row in rows:
        out.write(",".join(row) + "\\n")


def save(rows, path: Path):
    with path.open("w") as out:
        export(rows, out)
'''
AFTER = '''\
"""Writes a report for a spreadsheet."""

import csv
from pathlib import Path

COLUMNS = ("date", "customer", "amount")


def export(rows, out):
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    writer.writerows(rows)


def save(rows, path: Path):
    # The writer ends its own lines.
    with path.open("w", newline="") as out:
        export(rows, out)
'''

WORDS = {
    "en": {
        "fix": "Fix the flaky retry test in the payments client",
        "said": "The back-off reads the real clock, so the test races it. I am passing a clock in.",
        "thought": "Two callers build the client directly; both need the new argument's default.",
        "todos": [
            "Reproduce the failure",
            "Find the race",
            "Inject the clock",
            "Run the test 200 times",
            "Update the changelog",
        ],
        "csv": "Quote commas in the CSV export",
        "report": "The export now goes through `csv.writer`, so commas, quotes and line breaks in "
        "a field **survive**.\n\nI added a test with all three. The suite passes: 214 tests.",
        "next": "Upgrade the lockfile and fix whatever breaks",
        "env": "Activate the virtual environment on entering the folder",
        "env_report": "I added an `.envrc` for direnv, and a line about it to the README.",
        "comments": ["Excel needs a BOM to read this as UTF-8.", "Make the columns an argument."],
        "about": "Company account",
    },
    "zh": {
        "fix": "修复支付客户端里时好时坏的重试测试",
        "said": "退避逻辑读的是真实时钟，测试因此和它产生竞争。我正在把时钟改成参数传入。",
        "thought": "有两处直接构造客户端，新参数都需要默认值。",
        "todos": ["复现失败", "找到竞争条件", "注入时钟", "把测试跑 200 遍", "更新变更日志"],
        "csv": "导出 CSV 时给逗号加上引号",
        "report": "导出现在改用 csv.writer，字段里的逗号、引号和换行都能原样保留。\n"
        "我为这三种情况加了测试，全部 214 个测试通过。",
        "next": "升级依赖锁文件，并修好因此出现的问题",
        "env": "进入文件夹时自动启用虚拟环境",
        "env_report": "我为 direnv 加了 `.envrc`，并在 README 里写了一行说明。",
        "comments": ["Excel 需要 BOM 才会按 UTF-8 读取。", "把列名改成参数传入。"],
        "about": "公司账号",
    },
}


def plays(words):
    statuses = ("completed", "completed", "in_progress", "pending", "pending")
    return {
        words["fix"]: [
            ["plan", *zip(statuses, words["todos"], strict=True)],
            ["tool", "Read", "tests/test_retry.py"],
            ["tool", "Bash", "pytest tests/test_retry.py --count 50", "failed"],
            ["tool", "Grep", "time.monotonic"],
            ["tool", "Read", "payments/retry.py"],
            ["tool", "Edit", "payments/retry.py"],
            ["think", words["thought"]],
            ["say", words["said"]],
            ["spend", 46100, 2130],
            ["tool", "Bash", "pytest tests/test_retry.py -q", "running"],
            ["hold"],
        ],
        words["env"]: [
            ["tool", "Write", ".envrc"],
            ["write", ".envrc", "source .venv/bin/activate\n"],
            ["write", "README.md", "Run `direnv allow` once.\n"],
            ["report", words["env_report"], 8200, 310, 0.03],
        ],
        words["csv"]: [
            *[["tool", "Read", "reports/export.py"]] * 8,
            ["write", "reports/export.py", AFTER],
            ["write", "tests/test_export.py", "def test_commas_survive(): ...\n"],
            ["report", words["report"], 29800, 1640, 0.14],
        ],
    }
