"""The wording of every error, warning and notice that has a code, for each front end.

A code is `AREA.NAME`, and the module `AREA` in this folder holds its `Wording`. Calling a `Wording`
gives the `Message` to raise or to report. A front end then passes what it received to
`for_terminal`, `for_window` or `for_model`.
"""

from __future__ import annotations

from agent_box_protocol.messages import Message

from .. import language

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from agent_box_protocol.objects import Coded

    FrontEnd = Literal["terminal", "window", "model"]

MAX_ARGUMENT_CHARS = 4000
MAX_LISTED = 200

WORDINGS: dict[str, Wording] = {}


class Wording:
    """One message in English and in Chinese. Its `{fields}` are the message's arguments.

    `en` and `zh` are right in every front end, so they name no flag, command, button or tool.
    Sentences that do go into `terminal` and `window`, each in English and Chinese, and `model`,
    which MCP gives in English. They follow the shared text. A wording has all three or none.

    An argument is a number, text, another message, or a list. A list of messages reads as
    sentences, and any other list is joined with commas.
    """

    def __init__(
        self,
        code: str,
        en: str,
        zh: str,
        *,
        terminal: tuple[str, str] | None = None,
        window: tuple[str, str] | None = None,
        model: str | None = None,
    ) -> None:
        assert code not in WORDINGS, f"two wordings have the code {code}"
        self.code = code
        self.shared = (en, zh)
        self.own = {
            "terminal": terminal,
            "window": window,
            "model": None if model is None else (model, ""),
        }
        WORDINGS[code] = self

    def __call__(self, **args: object) -> Message:
        """The message. Its text is the command line's English, which is what the wire carries."""
        coded: Coded = {"code": self.code, "args": {name: _as_json(args[name]) for name in args}}
        return Message(_word(coded, "terminal", chinese=False), coded)

    def template(self, front_end: FrontEnd, *, chinese: bool) -> str:
        parts = (self.shared[chinese], (self.own[front_end] or ("", ""))[chinese])
        return ("" if chinese else " ").join(filter(None, parts))


def for_terminal(message: str) -> str:
    return _worded(message, "terminal", chinese=language() == "zh")


def for_window(message: str) -> str:
    return _worded(message, "window", chinese=language() == "zh")


def for_model(message: str) -> str:
    return _worded(message, "model", chinese=False)


def _worded(message: str, front_end: FrontEnd, *, chinese: bool) -> str:
    """A message with no code, or with one that only another build knows, keeps its English."""
    if isinstance(message, Message):
        try:
            return _word(message.coded, front_end, chinese=chinese)
        except (KeyError, ModuleNotFoundError):
            pass
    return str(message)


def _word(coded: Coded, front_end: FrontEnd, *, chinese: bool) -> str:
    def shown(value: Any) -> Any:
        if isinstance(value, dict):
            inner: Any = value
            return _word(inner, front_end, chinese=chinese)
        if not isinstance(value, list):
            return value
        are_sentences = any(isinstance(item, dict) for item in value)
        separators = (" ", "") if are_sentences else (", ", "、")
        return separators[chinese].join(str(shown(item)) for item in value)

    code = coded["code"]
    if code not in WORDINGS:
        __import__(f"{__name__}.{code.partition('.')[0]}")
    template = WORDINGS[code].template(front_end, chinese=chinese)
    return template.format_map({name: shown(it) for name, it in coded["args"].items()}).strip()


def _as_json(value: object) -> object:
    """An argument as valid text of bounded size, whatever a worker or a file name put into it."""
    if isinstance(value, Message):
        return value.coded
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value[:MAX_LISTED]]
    if isinstance(value, int | float):
        return value
    text = str(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= MAX_ARGUMENT_CHARS else text[: MAX_ARGUMENT_CHARS - 1] + "…"
