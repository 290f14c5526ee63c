"""Every shortcut, so that the list on the settings page cannot differ from what is bound."""

KEYS = {
    "new": "Ctrl+N",
    "send": "Ctrl+Enter",
    "search": "Ctrl+F",
    "open": "Enter",
    "back": "Esc",
    "conversation": "Ctrl+T",
    "changes": "Ctrl+D",
    "next": "F7",
    "previous": "Shift+F7",
    "tick": "Space",
    "apply": "Ctrl+Shift+A",
    "branch": "Ctrl+Shift+B",
    "undo": "Ctrl+Shift+U",
    "add": "Ctrl+R",
    "stop": "Ctrl+.",
    "done": "Ctrl+Shift+D",
    "pages": "Ctrl+1 … Ctrl+5",
    "help": "F1",
    "quit": "Ctrl+Q",
}
