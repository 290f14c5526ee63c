"""Takes the keys out of settings, so that a copy never shares the original's login.

`settings.secrets` decides what is a secret. The caller tells the user what was taken out.
"""

import json
import re
from collections.abc import MutableMapping, MutableSequence
from typing import Any

from ..agents.hosts import parse_jsonc
from ..settings.secrets import holds_secret, is_secret, names_secret
from ..settings.toml_file import refuse_long_dotted_keys


def without_secrets(file_name: str, content: bytes) -> tuple[bytes, list[str]]:
    """A settings file, and the keys taken out of it. Raises `ValueError` if it does not parse."""
    kind = file_name.rpartition(".")[2]
    if kind not in ("json", "jsonc", "toml", "yaml", "yml") or not content.strip():
        return content, []
    text = content.decode("utf-8-sig")
    if kind == "toml":
        import tomlkit

        refuse_long_dotted_keys(text)
        data = tomlkit.parse(text)
        removed = remove_secrets(data)
        plain, text = data.unwrap(), tomlkit.dumps(data)
        # A key that was commented out is still a key.
        if _has_secret_line(text):
            text = tomlkit.dumps(plain)
        return text.encode(), removed
    if kind.startswith("json"):
        data = parse_jsonc(text)
        removed = remove_secrets(data)
        cleaned = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    else:
        import yaml

        try:
            data = yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise ValueError from error
        removed = remove_secrets(data)
        cleaned = yaml.safe_dump(data, allow_unicode=True, sort_keys=False)
    return (cleaned.encode() if removed or _has_secret_line(text) else content), removed


def remove_secrets(data: Any, seen: set[int] | None = None, within: str = "") -> list[str]:
    """Change `data` in place, and return the dotted names of the settings that were removed."""
    seen = set() if seen is None else seen
    if not isinstance(data, MutableMapping | MutableSequence) or id(data) in seen:
        return []
    seen.add(id(data))  # YAML's aliases can make a loop
    parent = within.rpartition(".")[2]
    removed = []
    if isinstance(data, MutableMapping):
        for key in list(data):
            path = f"{within}.{key}".lstrip(".")
            if is_secret(parent if parent.lower().endswith("headers") else str(key), data[key]):
                del data[key]
                removed.append(path)
            else:
                removed += remove_secrets(data[key], seen, path)
    else:
        unwanted = set()
        for at, item in enumerate(data):
            flag = str(data[at - 1]) if at and re.fullmatch(r"-[\w-]+", str(data[at - 1])) else None
            if is_secret(flag or parent, item):
                unwanted |= {at - 1, at} if flag and names_secret(flag) else {at}
                removed.append(within)
            removed += remove_secrets(item, seen, within)
        for at in sorted(unwanted, reverse=True):
            del data[at]
    return list(dict.fromkeys(removed))


def _has_secret_line(text: str) -> bool:
    pairs = re.findall(r"""([\w-]{1,80})["']? *[:=] *["']?([^\s"',]+)""", text)
    return holds_secret(text) or any(
        is_secret(name, value) for name, value in pairs if value[0] not in "{["
    )
