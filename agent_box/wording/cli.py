"""What the command line says while it lists and follows workers."""

from . import Phrase

HEADERS = {
    "id": Phrase("ID", "编号"),
    "state": Phrase("STATE", "状态"),
    "agent": Phrase("AGENT", "执行者"),
    "time": Phrase("TIME", "用时"),
    "task": Phrase("TASK", "任务"),
}
NOTHING_RUNNING = Phrase("Nothing is running.", "没有正在运行的任务。")
STEP = Phrase("step {step}", "第 {step} 步")
TOKENS = Phrase("tokens {read} in, {wrote} out", "token 输入 {read}，输出 {wrote}")
TOKENS_UNKNOWN = Phrase("tokens unknown", "token 用量未知")
LINK_LOST = Phrase(
    "Lost the link to the supervisor ({cause}). Reconnecting…",
    "与监管进程的连接断了（{cause}），正在重连…",
)
LINK_BACK = Phrase("Reconnected.", "已重新连上。")
