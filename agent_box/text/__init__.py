"""The one catalogue of words for people, in English and Simplified Chinese.

Each module holds the phrases of one area, so that a command loads only its own. JSON keys,
states and the wire's messages are never translated.
"""

from __future__ import annotations

import os
import sys


def language() -> str:
    """`zh` or `en`: `$AGENT_BOX_LANG`, else the locale."""
    for name in ("AGENT_BOX_LANG", "LC_ALL", "LC_MESSAGES", "LANG"):
        if value := os.environ.get(name):
            return "zh" if value.lower().startswith("zh") else "en"
    if sys.platform == "win32":
        import ctypes

        chinese = 0x04
        if ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == chinese:
            return "zh"
    return "en"


class Phrase:
    """Call it, with its `{fields}` as keywords, for the text in the user's language."""

    def __init__(self, en: str, zh: str) -> None:
        self.en = en
        self.zh = zh

    def __call__(self, **fields: object) -> str:
        return (self.zh if language() == "zh" else self.en).format(**fields)
