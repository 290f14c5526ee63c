"""The words for a project's allowed hosts, on the command line and in the window."""

from . import Phrase

LISTED = Phrase("Allowed for {project}:", "{project} 允许的主机：")
NONE_LISTED = Phrase(
    "No host has been allowed for {project}. To add one: agent-box allow HOST",
    "{project} 还没有允许的主机。添加：agent-box allow HOST",
)
ADDED = Phrase("Allowed {hosts} for {project}.", "已为 {project} 放行 {hosts}。")
REMOVED = Phrase("Removed {hosts} for {project}.", "已为 {project} 移除 {hosts}。")
LISTED_ALREADY = Phrase("That is allowed for {project} already.", "{project} 已经放行了它。")
HOLDS_AT_ONCE = Phrase("It holds at once for {workers}.", "已对 {workers} 立即生效。")
WHICH_WORKERS = Phrase(
    "It holds for workers with --net standard (the default) or public.",
    "对使用 --net standard（默认）或 public 的任务有效。",
)
NOTHING_TO_REMOVE = Phrase(
    "--remove needs the hosts to remove. `agent-box allow` lists them.",
    "--remove 需要给出要移除的主机。`agent-box allow` 可以列出它们。",
)

ALLOW = Phrase("Allow", "放行")
ALLOW_HOST = Phrase("Allow {host} for this project", "为这个项目放行 {host}")
EDIT = Phrase("Project's hosts…", "项目的主机…")
TITLE = Phrase("Allowed hosts for {project}", "{project} 允许的主机")
FIELD_HINT = Phrase(
    "One a line, such as example.com, *.example.com or 127.0.0.1:5432",
    "每行一个，例如 example.com、*.example.com 或 127.0.0.1:5432",
)
ABOUT = Phrase(
    "The project's tasks can read from these and upload to them, at once and from now on. "
    "The list holds where the network is “Standard” or “Every public address”.",
    "这个项目的任务可以读取这些主机，也可以向它们上传，立即并持续生效。"
    "列表只在“网络”为“标准”或“所有公网地址”时有效。",
)
BLOCKED = {
    "host": Phrase("Blocked: {host}", "已拦截：{host}"),
    "private_address": Phrase("Private address blocked: {host}", "已拦截私有地址：{host}"),
    "upload": Phrase("Upload refused: {host}", "已拒绝上传：{host}"),
    "certificate": Phrase("Certificate not accepted: {host}", "证书未被接受：{host}"),
}
MORE_BLOCKED = Phrase("and {count} more", "另有 {count} 个")
