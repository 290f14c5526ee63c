"""Messages about opening the window, and about opening a terminal from it."""

from . import Wording

NEEDS_GUI_EXTRA = Wording(
    "desktop.needs_gui_extra",
    "The window needs the gui extra. "
    "In agent-box's source folder, run `pipx install --force '.[gui,mcp]'`.",
    "窗口需要 gui 可选依赖。"
    "请在 agent-box 的源码文件夹里运行 `pipx install --force '.[gui,mcp]'`。",
)
NO_DISPLAY = Wording(
    "desktop.no_display",
    "There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.",
    "没有图形界面：DISPLAY 和 WAYLAND_DISPLAY 都没有设置。",
    terminal=(
        "Use `agent-box status -w` here, or on a desktop: "
        "agent-box gui --via 'ssh HOST agent-box relay'",
        "可以在这里用 `agent-box status -w`，或在有桌面的机器上运行："
        "agent-box gui --via 'ssh HOST agent-box relay'",
    ),
    window=("Open the window on a desktop.", "请在有桌面的机器上打开窗口。"),
    model="Ask the user to open the window on a desktop.",
)
QT_NOT_LOADED = Wording(
    "desktop.qt_not_loaded",
    "Qt could not be loaded ({reason}). docs/gui.md lists the libraries it needs.",
    "无法加载 Qt（{reason}）。docs/gui.md 列出了它需要的库。",
)

# The way out of these is a command to type in a terminal, so the window names it too.
CANNOT_OPEN_TERMINAL = Wording(
    "desktop.cannot_open_terminal",
    "Could not open a terminal: {reason}. Open one yourself, and run: {command}",
    "无法打开终端：{reason}。请自己打开一个终端，然后运行：{command}",
)
NO_TERMINAL_PROGRAM = Wording(
    "desktop.no_terminal_program",
    "No terminal program was found. Set TERMINAL to yours, or open one and run: {command}",
    "找不到终端程序。请把 TERMINAL 设为你的终端，或自己打开一个终端，然后运行：{command}",
)
NO_TERMINAL_THROUGH_RELAY = Wording(
    "desktop.no_terminal_through_relay",
    "A terminal cannot be opened through a relay. On the supervisor's machine, run: {command}",
    "无法通过中继打开终端。请在监管进程所在的机器上运行：{command}",
)
TERMINAL_DID_NOT_LAUNCH = Wording(
    "desktop.terminal_did_not_launch",
    "The terminal did not start {name}. To see why, run: {command}",
    "终端没有启动 {name}。要查看原因，请运行：{command}",
)

DRAFTS_NOT_SAVED = Wording(
    "desktop.drafts_not_saved",
    "What you have not sent yet could not be saved in {folder}: {reason}. "
    "It is lost if you close the window.",
    "尚未发送的内容无法保存到 {folder}：{reason}。关闭窗口就会丢失。",
)
IMAGE_NOT_SAVED = Wording(
    "desktop.image_not_saved",
    "The image could not be saved as {path}. Save it as a file yourself, and attach that.",
    "图片无法保存为 {path}。请自己把它存成文件，再附上该文件。",
)
NO_ATTACHMENTS_THROUGH_RELAY = Wording(
    "desktop.no_attachments_through_relay",
    "The supervisor is on another machine, which cannot read this one's files. Copy the file into "
    "the project there, and name it in the prompt.",
    "监管进程在另一台机器上，读不到本机的文件。请把文件复制到那边的项目里，并在提示中写出它的名字。",
)
