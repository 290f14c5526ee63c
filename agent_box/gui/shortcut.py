"""`python -m agent_box.gui.shortcut PROGRAM LINK` makes a shortcut, for the Windows installer."""

import os
import sys

from PySide6.QtCore import QFile

if __name__ == "__main__":
    program, link = map(os.path.abspath, sys.argv[1:])
    os.makedirs(os.path.dirname(link), exist_ok=True)
    QFile.remove(link)
    if not QFile.link(program, link):
        sys.exit(f"Could not write {link}.")
