"""What the earlier launcher recorded about a profile that has no `profile.toml`.

That data is read in place and never copied, so a profile whose folder is deleted stays deleted.
"""

import os
import re
import sqlite3
from collections.abc import Mapping
from typing import Any

from agent_box.text.messages.profile_file import (
    META_LACKS_AGENT_TYPE,
    META_NOT_UTF8,
    META_SYNTAX_WRONG,
    OLD_DATABASE_UNREADABLE,
    OLD_PROFILE_WRONG,
    PROFILE_FILE_LINE,
    PROFILE_TYPE_UNKNOWN,
)
from agent_box.text.messages.profiles import PROFILE_PATH_UNREADABLE
from agent_box_protocol.errors import BoxError

from ..agents import agent_for
from ..database.earlier import read_table, source
from ..settings.home import Home
from .settings import FILE_NAME, ProfileSettings

# The launcher left values such as `[WIP] notes` unquoted, which YAML would take for syntax.
_UNQUOTED = re.compile(r"^(\w+): +((?![|>][-+]?$)[-?,\[\]{}*&!%@`|>][^'\n]*)$", re.M)


def read(home: Home, name: str, directory: str) -> ProfileSettings:
    meta, new_file = os.path.join(directory, "meta.yaml"), os.path.join(directory, FILE_NAME)
    try:
        for row in read_table(home, "profiles", "name, agent_type, display_name, description"):
            if row["name"] == name:
                return _settings(dict(row), source(home))
    except sqlite3.Error as error:
        if not os.path.exists(meta):
            message = OLD_DATABASE_UNREADABLE(
                database=source(home), name=name, error=error, path=new_file
            )
            raise BoxError("invalid", message) from None
    if os.path.exists(meta):
        return _read_meta(meta)
    raise BoxError("invalid", PROFILE_TYPE_UNKNOWN(name=name, path=new_file))


def _read_meta(path: str) -> ProfileSettings:
    import yaml

    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
        fields = yaml.load(_UNQUOTED.sub(r"\1: '\2'", text), yaml.BaseLoader)
    except OSError as error:
        message = PROFILE_PATH_UNREADABLE(path=path, reason=error.strerror)
        raise BoxError("invalid", message) from None
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise BoxError("invalid", META_NOT_UTF8(path=path)) from None
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        where = PROFILE_FILE_LINE(path=path, line=mark.line + 1) if mark else path
        raise BoxError("invalid", META_SYNTAX_WRONG(where=where, problem=error.problem)) from None
    if not isinstance(fields, dict) or "agent_type" not in fields:
        raise BoxError("invalid", META_LACKS_AGENT_TYPE(path=path))
    line = len(re.split(r"(?m)^\W*agent_type", text)[0].split("\n"))
    return _settings(fields, PROFILE_FILE_LINE(path=path, line=line))


def _settings(fields: Mapping[str, Any], where: str) -> ProfileSettings:
    try:
        agent_type = agent_for(str(fields["agent_type"])).type
    except BoxError as error:
        raise BoxError("invalid", OLD_PROFILE_WRONG(where=where, cause=error.message)) from None
    description = fields.get("description") or fields.get("display_name")
    return ProfileSettings(agent_type, str(description) if description else None)
