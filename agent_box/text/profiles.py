"""What the command line says about profiles and the history of sessions."""

from . import Phrase

HEADERS = {
    "id": Phrase("ID", "编号"),
    "profile": Phrase("PROFILE", "配置"),
    "agent": Phrase("AGENT", "智能体"),
    "usage": Phrase("USAGE", "用量"),
    "description": Phrase("DESCRIPTION", "说明"),
    "mode": Phrase("MODE", "方式"),
    "started": Phrase("STARTED (UTC)", "开始时间 (UTC)"),
    "exit": Phrase("EXIT", "退出码"),
    "directory": Phrase("DIRECTORY", "目录"),
}
FIELDS = {
    "name": Phrase("Profile", "配置"),
    "agent_type": Phrase("Agent", "智能体"),
    "description": Phrase("Description", "说明"),
    "endpoint": Phrase("Endpoint", "接口地址"),
    "directory": Phrase("Folder", "文件夹"),
    "latest_cwd": Phrase("Last used in", "上次使用的目录"),
    "usage": Phrase("Usage", "用量"),
    "env": Phrase("Variables", "环境变量"),
    "options": Phrase("Run options", "运行选项"),
}
MODES = {"新会话": Phrase("new", "新会话"), "继续上次": Phrase("continued", "继续上次")}

NO_PROFILES = Phrase(
    "There are no profiles yet. Make one: agent-box create work --type cc",
    "还没有配置。创建一个：agent-box create work --type cc",
)
BROKEN = Phrase("broken", "有错误")
AT_LEAST = Phrase("{usage} (at least)", "至少 {usage}")
PARTIAL = Phrase(
    "{usage}, not counting workers that reported none", "{usage}，不含未报告用量的那些运行"
)
CREATED = Phrase(
    "Created profile {name} for {agent}, in {directory}",
    "已为 {agent} 创建配置 {name}，位于 {directory}",
)
NOT_INSTALLED = Phrase(
    "{program} is not on your PATH. Install it: {install}",
    "PATH 中没有 {program}。安装方法：{install}",
)
NEXT_LOGIN = Phrase("Next, log in: agent-box login {name}", "下一步，登录：agent-box login {name}")
NEXT_LOGIN_THERE = Phrase(
    "Next, log in on that machine: agent-box login {name}",
    "下一步，在那台机器上登录：agent-box login {name}",
)
NEXT_KEY = Phrase(
    "Next, export a key and save it: agent-box edit {name} --env DEEPSEEK_API_KEY",
    "下一步，导出密钥并保存：agent-box edit {name} --env DEEPSEEK_API_KEY",
)
NEXT_RUN = Phrase(
    'To give it a job: agent-box run -p {name} "…"', '交给它任务：agent-box run -p {name} "…"'
)
KEY_INSTEAD = Phrase(
    "(Skip that if its variables hold a key.)", "（若环境变量中已有密钥，可跳过。）"
)
SAVED = Phrase("Saved profile {name}.", "已保存配置 {name}。")
ASK_DELETE = Phrase(
    "Delete profile {name}, with its login and conversations? [y/N]",
    "删除配置 {name} 及其登录信息和对话记录？[y/N]",
)
NOT_DELETED = Phrase(
    "Nothing was deleted. To delete without being asked: agent-box delete --yes {name}",
    "未删除任何内容。不经询问直接删除：agent-box delete --yes {name}",
)
DELETED = Phrase("Deleted profile {name}.", "已删除配置 {name}。")
LOGIN_HINT = Phrase(
    "No browser can open from the sandbox. If an address appears, copy it into yours.",
    "沙箱里无法打开浏览器。如果出现网址，请复制到你的浏览器中打开。",
)
LOGIN_NET_HINT = Phrase(
    "This runs with --net {net}. If it cannot connect: agent-box login --net host {name}",
    "当前使用 --net {net}。如果连不上：agent-box login --net host {name}",
)

NO_SESSIONS = Phrase("There are no sessions yet.", "还没有会话记录。")
NO_ACTIVE_SESSIONS = Phrase("No session is active.", "没有进行中的会话。")
ACTIVE = Phrase("active", "进行中")
VANISHED = Phrase("vanished", "进程已消失")
