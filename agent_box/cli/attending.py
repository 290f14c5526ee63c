"""What `shell` and `preview` share: their options, and following their request."""

from __future__ import annotations

from agent_box.core.settings.run_options import OF_LAUNCH
from agent_box.text import cli as common_words
from agent_box.text import cli_shell as words
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError
from agent_box_protocol.messages import message_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator

    from agent_box_protocol.methods import SessionEnd
    from agent_box_protocol.objects import SessionEvent

OPTIONS = [option for option in OF_LAUNCH if option.name != "gateway"]
KILLED = 137


def follow(
    events: Generator[SessionEvent, None, SessionEnd], show: Callable[[SessionEvent], None]
) -> int | None:
    """The command's exit code, or None if it was stopped. Raises `BoxError`."""
    try:
        while True:
            show(next(events))
    except StopIteration as end:
        code: int | None = end.value["exit_code"]
        return code
    except BoxError as error:
        if error.kind == "unreachable" and error.data.get("sent"):
            raise BoxError("unreachable", words.SUPERVISOR_LOST()) from None
        raise
    finally:
        events.close()


def line_for(event: SessionEvent) -> tuple[str, str]:
    """The text and the style for a port, a notice or a warning."""
    if event.get("of_setup"):
        return words.PORT_OF_SETUP(port=event["port"], host_port=event["host_port"]), "dim"
    if event["kind"] == "port":
        phrase = words.PORT_PUBLISHED if event["port"] == event["host_port"] else words.PORT_MOVED
        return phrase(url=event["url"], port=event["port"]), "green"
    text = for_terminal(message_at(event, "text"))
    return (
        (text, "dim") if event["kind"] == "notice" else (common_words.WARNING(text=text), "yellow")
    )
