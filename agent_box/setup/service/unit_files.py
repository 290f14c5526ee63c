"""The shipped units, filled in with this installation's paths."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from agent_box.client.local import MAX_ADDRESS_BYTES
from agent_box.core.settings.home import Home
from agent_box.text import setup as words
from agent_box_protocol.errors import BoxError

SERVICE, SOCKET = "agent-box.service", "agent-box.socket"


def folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")


def render(home: Home, command: Sequence[str]) -> dict[str, str]:
    """Each unit's text. Raises `BoxError` for a path that systemd cannot take."""
    if len(os.fsencode(home.socket)) > MAX_ADDRESS_BYTES or not home.root.isprintable():
        raise BoxError("invalid", words.BAD_SOCKET_PATH(path=home.socket, most=MAX_ADDRESS_BYTES))
    if not command[0].isprintable() or re.search(r"""["'\\]""", command[0]):
        raise BoxError("invalid", words.BAD_PROGRAM_PATH(path=command[0]))
    values = {
        "ListenStream": home.socket,
        "Environment": _quoted(f"AGENT_BOX_HOME={home.root}"),
        "ExecStart": " ".join(map(_quoted, command)),
    }

    def fill(line: re.Match[str]) -> str:
        return f"{line[1]}={values[line[1]].replace('%', '%%')}"

    setting = re.compile(rf"^({'|'.join(values)})=.*$", re.MULTILINE)
    return {name: setting.sub(fill, _shipped(name)) for name in (SERVICE, SOCKET)}


def _shipped(name: str) -> str:
    in_wheel, in_checkout = Path(__file__).parent / "units", Path(__file__).parents[3] / "systemd"
    return ((in_wheel if in_wheel.is_dir() else in_checkout) / name).read_text("utf-8")


def _quoted(word: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
