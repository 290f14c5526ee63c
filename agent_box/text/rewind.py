"""What the command line says of a rewind."""

from . import Phrase

WILL_REWIND = Phrase(
    "To take task #{id} back to where #{worker} left it:", "把任务 #{id} 回退到 #{worker} 结束时："
)
IN_THE_TASK = Phrase("In the task:", "在任务里：")
IN_FOLDER = Phrase("In {folder}:", "在 {folder} 里：")
DECLINED = Phrase(
    "Nothing was rewound. --yes rewinds without asking.", "没有回退。加 --yes 可直接回退。"
)
REWOUND = Phrase(
    "Task #{id} is as #{worker} left it. `agent-box rewind {id} --back` takes this back.",
    "任务 #{id} 已回到 #{worker} 结束时的状态。`agent-box rewind {id} --back` 可取消这次回退。",
)
SAME_FILES = Phrase(
    "Task #{id} has the files that #{worker} left.", "任务 #{id} 的文件与 #{worker} 留下的相同。"
)
