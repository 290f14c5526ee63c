"""Colour, type and spacing. Colour is kept for state and for the one main action on a page."""

import sys
from dataclasses import asdict, dataclass

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication

from .style import SHEET

TIGHT, NEAR, APART, INSET, MARGIN = 4, 8, 12, 20, 28


@dataclass(frozen=True)
class Colours:
    page: str
    side: str
    card: str
    well: str
    line: str
    edge: str
    text: str
    muted: str
    accent: str
    accent_hover: str
    accent_wash: str
    on_accent: str
    good: str
    good_wash: str
    warn: str
    warn_wash: str
    bad: str
    bad_wash: str
    keyword: str
    string: str


LIGHT = Colours(
    page="#f7f7f5", side="#eeeeeb", card="#ffffff", well="#f4f4f1", line="#e3e3df", edge="#cbcbc6",
    text="#1d1f23", muted="#63666d",
    accent="#2f57d0", accent_hover="#2647b0", accent_wash="#e9eefc", on_accent="#ffffff",
    good="#1b7043", good_wash="#e4f4ea", warn="#8a5600", warn_wash="#fcf2dc",
    bad="#b92f27", bad_wash="#fcebe9", keyword="#8632b8", string="#0b6673",
)  # fmt: skip
DARK = Colours(
    page="#17181b", side="#111214", card="#202226", well="#191a1e", line="#2f3237", edge="#464a51",
    text="#e9eaec", muted="#9da1a9",
    accent="#8caaff", accent_hover="#a6bdff", accent_wash="#252e48", on_accent="#10162a",
    good="#6fd19a", good_wash="#1c3227", warn="#eebd62", warn_wash="#372d19",
    bad="#ff9188", bad_wash="#3c2322", keyword="#d5a6ff", string="#7fd3de",
)  # fmt: skip

TONES = {
    "running": "accent",
    "quiet": "warn",
    "done": "good",
    "failed": "bad",
    "timed_out": "bad",
    "interrupted": "bad",
}

VERDICT_TONES = {"passed": "good", "failed": "bad"} | dict.fromkeys(
    ("altered", "stale", "unfinished", "not_run"), "warn"
)

_current = LIGHT
_chosen = ""


def colour(name: str) -> QColor:
    return QColor(getattr(_current, name))


def choose(look: str) -> None:
    """`light`, `dark`, or nothing to follow the system."""
    global _chosen
    _chosen, app = look, QApplication.instance()
    assert isinstance(app, QApplication)
    apply(app, dark=look == "dark" if look else _system_is_dark(app))


def follow_system(app: QApplication, look: str) -> None:
    choose(look)
    if changed := getattr(app.styleHints(), "colorSchemeChanged", None):
        changed.connect(lambda _: choose(_chosen))


def mono_font() -> QFont:
    font = QFont(_mono_family())
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.9)
    return font


def _mono_family() -> str:
    fixed = QFontInfo(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)).family()
    return "Consolas" if sys.platform == "win32" else fixed


def _system_is_dark(app: QApplication) -> bool:
    # Qt reports the scheme from 6.5 on, and only on desktops that announce one.
    scheme = getattr(app.styleHints(), "colorScheme", None)
    if scheme and scheme() != Qt.ColorScheme.Unknown:
        return bool(scheme() == Qt.ColorScheme.Dark)
    if sys.platform == "win32":
        key = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Themes\Personalize"
        return QSettings(key, QSettings.Format.NativeFormat).value("AppsUseLightTheme") == 0
    return app.palette().window().color().lightness() < 128


def apply(app: QApplication, *, dark: bool) -> None:
    global _current
    _current = DARK if dark else LIGHT
    app.setStyle("Fusion")
    role = QPalette.ColorRole
    palette = QPalette(colour("card"), colour("page"))
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "card": (role.Base, role.ToolTipBase),
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Link),
        "on_accent": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, colour(name))
    app.setPalette(palette)

    font = app.font()
    body = max(font.pointSizeF(), 10)
    font.setPointSizeF(body)
    # Without this, Chinese may be drawn with Japanese forms, or in a serif face on Windows.
    font.setFamilies([QFontInfo(font).family(), "Microsoft YaHei UI", "Noto Sans CJK SC"])
    app.setFont(font)
    scale = {"small": 0.9, "heading": 1.15, "title": 1.7}
    sizes = {name: f"{body * ratio:.1f}pt" for name, ratio in scale.items()}
    app.setStyleSheet(SHEET.substitute(asdict(_current), **sizes, mono=_mono_family()))
