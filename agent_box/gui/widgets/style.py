"""The style sheet. A widget opts in with its `kind` and `tone` properties."""

from string import Template

SHEET = Template("""
* { outline: 0; }
QToolTip { background: $card; color: $text; border: 1px solid $edge; padding: 4px; }

[kind=side] { background: $side; border-right: 1px solid $line; }
[kind=card] { background: $card; border: 1px solid $line; border-radius: 10px; }
[kind=card]:focus { border-color: $accent; }
[kind=rule] { background: $line; }
[kind=note] { background: $line; border-radius: 7px; }
[kind=note][tone=warn] { background: $warn_wash; }
[kind=note][tone=bad] { background: $bad_wash; }
[kind=note][tone=good] { background: $good_wash; }

QLabel[kind=title] { font-size: $title; font-weight: 600; }
QLabel[kind=heading] { font-size: $heading; font-weight: 600; }
QLabel[kind=strong] { font-weight: 600; }
QLabel[kind=muted] { color: $muted; }
QLabel[kind=small] { color: $muted; font-size: $small; }
QLabel[kind=caption] { color: $muted; font-size: $small; font-weight: 600; }
QLabel[kind=mono] { font-family: "$mono"; font-size: $small; }
QLabel[kind=thought] {
    color: $muted; background: $card; border: 0; border-left: 2px solid $edge; padding-left: 6px;
}
QLabel[kind=pill] {
    color: $muted; background: $well; font-size: $small; font-weight: 600;
    border-radius: 9px;
    padding: 3px 10px; min-height: 15px; qproperty-alignment: AlignCenter;
}
QLabel[kind=pill][tone=accent] { color: $accent; background: $accent_wash; }
QLabel[kind=pill][tone=good] { color: $good; background: $good_wash; }
QLabel[kind=pill][tone=warn] { color: $warn; background: $warn_wash; }
QLabel[kind=pill][tone=bad] { color: $bad; background: $bad_wash; }

QPushButton {
    color: $text; background: $card; border: 1px solid $edge; border-radius: 7px;
    padding: 6px 13px; min-height: 18px; font-weight: 500;
}
QPushButton:hover { background: $well; }
QPushButton:pressed { background: $line; }
QPushButton[kind=primary] { color: $on_accent; background: $accent; border-color: $accent; }
QPushButton[kind=primary]:hover { background: $accent_hover; }
QPushButton[kind=danger] { color: $bad; }
QPushButton[kind=danger]:hover { background: $bad_wash; border-color: $bad; }
QPushButton[kind=plain], QPushButton[kind=nav] {
    color: $muted; background: transparent; border-color: transparent;
}
QPushButton[kind=plain]:hover, QPushButton[kind=nav]:hover { color: $text; background: $line; }
QPushButton[kind=plain]:checked { color: $text; background: $line; }
QPushButton[kind=nav] { text-align: left; padding: 8px 10px 8px 36px; }
QPushButton[kind=nav]:checked { color: $text; background: $card; border-color: $line; }
QPushButton[kind=choice]:checked {
    color: $accent; background: $accent_wash; border-color: $accent;
}
QPushButton:disabled { color: $muted; background: $well; border-color: $line; }
QPushButton:focus { border: 2px solid $accent; padding: 5px 12px; }
QPushButton[compact=true] { padding: 3px 10px; }
QPushButton[compact=true]:focus { padding: 2px 9px; }
QPushButton[kind=primary]:focus { border-color: $text; }
QPushButton[kind=nav]:focus { border: 2px solid $accent; padding: 7px 9px 7px 35px; }
QPushButton[kind=tab] {
    color: $muted; background: transparent; border: 0; border-bottom: 2px solid transparent;
    border-radius: 0; padding: 5px 1px;
}
QPushButton[kind=tab]:hover { color: $text; }
QPushButton[kind=tab]:checked { color: $text; border-color: $text; }
QPushButton[kind=tab]:focus { color: $accent; background: $accent_wash; border-color: $accent; }

QMenu { color: $text; background: $card; border: 1px solid $edge; padding: 4px; }
QMenu::item { padding: 6px 18px 6px 12px; border-radius: 5px; }
QMenu::item:selected { background: $accent_wash; }
QMenu::item:disabled { color: $muted; }
QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }

QLineEdit, QComboBox, QPlainTextEdit {
    color: $text; background: $card; border: 1px solid $edge; border-radius: 7px; padding: 6px 8px;
}
QLineEdit, QComboBox { min-height: 18px; }
QComboBox { padding-left: 10px; combobox-popup: 0; }
QLineEdit:focus, QPlainTextEdit:focus { border: 2px solid $accent; padding: 5px 7px; }
QComboBox:focus { border: 2px solid $accent; padding: 5px 7px 5px 9px; }
QLineEdit:disabled, QComboBox:disabled { color: $muted; background: $well; border-color: $line; }
QComboBox::drop-down { border: 0; width: 22px; }
QComboBox QAbstractItemView { background: $card; border: 1px solid $edge; }
QComboBox QAbstractItemView::item { padding-left: 7px; }
QComboBox QAbstractItemView::item:selected { color: $text; background: $accent_wash; }
QPlainTextEdit[kind=prose] { border: 1px solid transparent; border-radius: 3px; padding: 0; }
QPlainTextEdit[kind=code] {
    background: $well; border: 1px solid $well; padding: 8px 10px;
    font-family: "$mono"; font-size: $small;
}
QPlainTextEdit[kind=prose]:focus, QPlainTextEdit[kind=code]:focus { border-color: $accent; }

QTextBrowser { color: $text; background: transparent; border: 1px solid transparent; }
QTextBrowser:focus, [kind=patch]:focus { border-color: $accent; }
[kind=patch] { background: $card; border: 1px solid $line; }
[kind=asked] { background: $well; border-radius: 8px; }
[kind=asked] QPlainTextEdit { background: transparent; }

QTableView { background: transparent; border: 0; }
QTableView::item { border-bottom: 1px solid $line; padding: 0 8px; }
QTableView::item:selected { color: $text; background: $well; }
QTableView::item:selected:active { background: $accent_wash; }
QTableView::item:focus { border-bottom: 1px solid $accent; }
QHeaderView { background: transparent; font-size: $small; font-weight: 600; }
QHeaderView::section {
    color: $muted; background: transparent; border: 0; border-bottom: 1px solid $line;
    padding: 8px 8px 8px 11px;
}

QScrollArea { background: transparent; border: 0; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 12px; }
QScrollBar:horizontal { height: 12px; }
QScrollBar::handle { background: $edge; border-radius: 3px; margin: 3px; }
QScrollBar::handle:vertical { min-height: 32px; }
QScrollBar::handle:horizontal { min-width: 32px; }
QScrollBar::handle:hover { background: $muted; }
QScrollBar::handle:disabled { background: transparent; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
""")
