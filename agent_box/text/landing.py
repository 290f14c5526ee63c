"""What the front ends say of a landing."""

from __future__ import annotations

from . import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_box_protocol.objects import Task, Worker

COMMIT_CHARS = 12

LANDED = Phrase(
    "Landed task {task} on {branch}, as {commit}.", "任务 {task} 已合入 {branch}，提交为 {commit}。"
)
ON_BRANCH = Phrase("Landed on {branch}, as {commit}", "已合入 {branch}，提交为 {commit}")
PUSHED = Phrase("Pushed {branch}.", "已推送 {branch}。")
PULL_REQUEST = Phrase("Pull request: {url}", "拉取请求：{url}")


def progress_lines(worker: Worker) -> list[str]:
    """How far a landing has got. Empty for any other worker."""
    landing = worker.get("landing")
    if not landing or not (commit := landing["commit"]):
        return []
    branch = landing["branch"]
    lines = [LANDED(task=worker["task"], branch=branch, commit=commit[:COMMIT_CHARS])]
    if landing["pushed"]:
        lines.append(PUSHED(branch=branch))
    if landing["url"]:
        lines.append(PULL_REQUEST(url=landing["url"]))
    return lines


def landed_lines(task: Task) -> list[str]:
    if not (landed := task.get("landed")):
        return []
    line = ON_BRANCH(branch=landed["branch"], commit=landed["commit"][:COMMIT_CHARS])
    return [line, PULL_REQUEST(url=landed["url"])] if landed["url"] else [line]
