"""What the earlier launcher recorded about a profile that has no `profile.toml`.

It is read where it lies and never copied, so a profile whose folder is deleted stays deleted.
"""

import os
import re
import sqlite3
from collections.abc import Mapping
from typing import Any

from agent_box_protocol.errors import BoxError

from ..agents import agent_for
from ..database.earlier import read_table, source
from ..settings.home import Home
from .settings import FILE_NAME, Settings

# It left values such as `[WIP] notes` unquoted, which YAML would take for syntax.
_UNQUOTED = re.compile(r"^(\w+): +((?![|>][-+]?$)[-?,\[\]{}*&!%@`|>][^'\n]*)$", re.M)


def read(home: Home, name: str, directory: str) -> Settings:
    meta = os.path.join(directory, "meta.yaml")
    try:
        for row in read_table(home, "profiles", "name, agent_type, display_name, description"):
            if row["name"] == name:
                return _settings(dict(row), source(home))
    except sqlite3.Error as error:
        if not os.path.exists(meta):
            cause = f"{source(home)}, which describes {name}, could not be read ({error})."
            raise _unknown(cause, directory) from None
    if os.path.exists(meta):
        return _read_meta(meta)
    raise _unknown(f"Nothing says which agent {name} is for.", directory)


def _unknown(cause: str, directory: str) -> BoxError:
    path = os.path.join(directory, FILE_NAME)
    return BoxError("invalid", f'{cause} Write a line such as agent_type = "cc" in {path}.')


def _read_meta(path: str) -> Settings:
    import yaml

    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        fields = yaml.load(_UNQUOTED.sub(r"\1: '\2'", text), yaml.BaseLoader)
    except OSError as error:
        raise BoxError("invalid", f"Could not read {path}: {error.strerror}.") from None
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise BoxError("invalid", f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise BoxError("invalid", f"{where}: {error.problem}. Correct that line.") from None
    if not isinstance(fields, dict) or "agent_type" not in fields:
        raise BoxError("invalid", f"{path}: agent_type is missing. Add a line `agent_type: cc`.")
    line = len(re.split(r"(?m)^\W*agent_type", text)[0].split("\n"))
    return _settings(fields, f"{path}, line {line}")


def _settings(fields: Mapping[str, Any], where: str) -> Settings:
    try:
        agent_type = agent_for(str(fields["agent_type"])).type
    except BoxError as error:
        raise BoxError("invalid", f"{where}: {error.message}") from None
    description = fields.get("description") or fields.get("display_name")
    return Settings(agent_type, str(description) if description else None)
