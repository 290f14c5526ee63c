"""`config.toml`: the settings that hold for every profile."""

import os
from collections.abc import Mapping

import msgspec

from agent_box_protocol.objects import Positive

from .files import replace_file
from .home import Home, storage_error
from .toml_file import TomlFile

MAX_RUNNING = 2
JOB_MAX_MS = 7_200_000
# A stored config.toml may still have these. No size or time limits a private copy.
RETIRED = ("snapshot_max_bytes", "snapshot_max_ms")


class Config(msgspec.Struct, frozen=True):
    max_running: Positive = MAX_RUNNING
    job_max_ms: Positive = JOB_MAX_MS
    quiet_after_ms: Positive = 60_000
    max_log_bytes: Positive = 256 * 1024 * 1024
    max_processes: Positive = 4096
    max_tmp_bytes: Positive = 4 * 1024**3
    scan_max_ms: Positive = 5_000
    default_profile: str | None = None
    on_finish: str | list[str] | None = None


def load_config(home: Home) -> Config:
    """Raises `BoxError` naming the line of a mistake."""
    try:
        file = TomlFile(home.config)
    except FileNotFoundError:
        return Config()
    return file.convert({k: v for k, v in file.data.items() if k not in RETIRED}, Config)


def update_config(home: Home, changes: Mapping[str, object]) -> Config:
    """Change only these lines, and keep the user's comments. An empty text removes one."""
    import tomlkit

    load_config(home)
    path = os.path.realpath(home.config)
    document = tomlkit.parse(TomlFile(path).text if os.path.exists(path) else "")
    for name, value in changes.items():
        if value == "":
            document.pop(name, None)
        else:
            document[name] = value
    try:
        replace_file(path, tomlkit.dumps(document).encode())
    except OSError as error:
        raise storage_error(path, error) from None
    return load_config(home)
