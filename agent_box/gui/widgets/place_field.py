"""The choice of where a worker works, which stands for three of the run options."""

from collections.abc import Mapping
from typing import Any

from agent_box.text import gui as words

from .controls import Dropdown, MessageBar

# Each place names every option that a profile could have set otherwise.
_OPTIONS = {
    "copy": {"worktree": False, "snapshot": True},
    "clone": {"worktree": True},
    "scratch": {"worktree": False, "scratch": True},
    "in_place": {"worktree": False, "snapshot": False},
}
PLACE_OPTIONS = ("worktree", "scratch", "snapshot")


def place_of(options: Mapping[str, Any]) -> str:
    """Where an agent works whose profile has these options."""
    if options.get("worktree"):
        return "clone"
    return "copy" if options.get("snapshot", True) else "in_place"


class PlaceField(Dropdown):
    """The form must also lay out `warning`, which shows while the choice has no way back."""

    def __init__(self, *, but: str = "") -> None:
        super().__init__({name: it() for name, it in words.PLACES.items() if name != but})
        self.warning = MessageBar()
        self.currentIndexChanged.connect(self._warn)

    def options(self) -> dict[str, bool]:
        return dict(_OPTIONS[self.value()])

    def _warn(self) -> None:
        self.warning.show_message(
            words.NO_WAY_BACK() if self.value() == "in_place" else None, "warn"
        )
