"""The words for agents' versions and for the comparison of their work."""

from . import Phrase

NOT_ON_PATH = Phrase(
    "{program} is not on PATH. Install it before the first run.",
    "PATH 中没有 {program}。请在首次运行前安装。",
)
VERSION = Phrase("{found}; tested with {tested}", "{found}；测试所用版本为 {tested}")
VERSION_FIX = Phrase(
    "Other versions usually work. If a run warns of output that is not understood, install "
    "{tested} or update agent-box.",
    "其他版本通常也能使用。若运行时警告有无法理解的输出，请安装 {tested} 或更新 agent-box。",
)
UNTESTED = Phrase(
    "{found}, for profile {name}; driven by the protocol alone",
    "{found}，用于配置 {name}；仅按协议驱动",
)
ACP_FIX = Phrase(
    "Install it, or correct the command: agent-box edit {name} --command 'PROGRAM ARG…'",
    "请安装该程序，或更正命令：agent-box edit {name} --command 'PROGRAM ARG…'",
)

HEADERS = (
    Phrase("ID", "编号"),
    Phrase("AGENT", "执行者"),
    Phrase("STATE", "状态"),
    Phrase("CHECK", "检查"),
    Phrase("FILES", "文件"),
    Phrase("LINES", "行数"),
    Phrase("TIME", "用时"),
    Phrase("TOKENS IN / OUT", "TOKEN 输入 / 输出"),
    Phrase("COST", "费用"),
)
WHOLE_REPORT = Phrase("… all of it: agent-box wait {id}", "… 完整报告：agent-box wait {id}")
NEXT = Phrase(
    "To read one's changes: agent-box diff ID. To keep them: agent-box apply ID",
    "查看某项改动：agent-box diff ID。保留该改动：agent-box apply ID",
)
