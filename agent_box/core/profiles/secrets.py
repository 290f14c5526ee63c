"""Takes the keys out of settings, so that a copy never shares the original's login.

A secret is told by its name or by its shape. When in doubt it is left out, and the user is told.
"""

import json
import re
from collections.abc import MutableMapping, MutableSequence
from typing import Any

from ..agents.hosts import parse_jsonc

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?:api|access|secret|private)?keys?|(?:auth|access|refresh)?token|secrets?|pass|"
    r"\w*password|passwd|passphrase|pat|auth|authorization|bearer|credentials?|cookie|headers|dsn)"
    r"(?:_helper|_id|_?\d+)?$"
)
# These name where a secret is, and hold none.
_POINTER_NAME = re.compile(r"(?:^|_)env_(?:key|http_headers)$")
_HARMLESS = re.compile(
    r"(?:Bearer )?(?:\$\{?\w+\}?|\{env:\w+\})"  # a reference to a variable
    r"|(?:(?:ctrl|alt|shift|meta|cmd)\+)+\w+"  # a key on the keyboard
    r"|true|false|null|none|auto|oauth"
)
_SECRET_VALUE = re.compile(
    r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{8}"
    r"|(?i:\bBearer +[\w.~+/-]{8})"
    r"|://[^/\s:@]*:[^/\s@]+@"
    r"|(?i:(?:key|token|secret|password)=[^\s&$\"'{]{4})"
    r"|PRIVATE KEY-----"
)


def is_secret(name: str, value: object) -> bool:
    if not isinstance(value, str) or not value or _HARMLESS.fullmatch(value):
        return False
    return _names_secret(name) or bool(_SECRET_VALUE.search(value))


def without_secrets(file_name: str, content: bytes) -> tuple[bytes, list[str]]:
    """A settings file, and the keys taken out of it. Raises `ValueError` if it does not parse."""
    kind = file_name.rpartition(".")[2]
    if kind not in ("json", "jsonc", "toml", "yaml", "yml") or not content.strip():
        return content, []
    text = content.decode("utf-8-sig")
    if kind == "toml":
        import tomlkit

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
    """Change `data` in place, and return the dotted names of what went."""
    seen = set() if seen is None else seen
    if not isinstance(data, MutableMapping | MutableSequence) or id(data) in seen:
        return []
    seen.add(id(data))  # YAML's aliases can make a loop
    parent = within.rpartition(".")[2]
    removed = []
    if isinstance(data, MutableMapping):
        for key in list(data):
            path = f"{within}.{key}".lstrip(".")
            if is_secret(parent if _words(parent).endswith("headers") else str(key), data[key]):
                del data[key]
                removed.append(path)
            else:
                removed += remove_secrets(data[key], seen, path)
    else:
        doomed = set()
        for at, item in enumerate(data):
            flag = str(data[at - 1]) if at and re.fullmatch(r"-[\w-]+", str(data[at - 1])) else None
            if is_secret(flag or parent, item):
                doomed |= {at - 1, at} if flag and _names_secret(flag) else {at}
                removed.append(within)
            removed += remove_secrets(item, seen, within)
        for at in sorted(doomed, reverse=True):
            del data[at]
    return list(dict.fromkeys(removed))


def _has_secret_line(text: str) -> bool:
    pairs = re.findall(r"""([\w-]{1,80})["']? *[:=] *["']?([^\s"',]+)""", text)
    return bool(_SECRET_VALUE.search(text)) or any(
        is_secret(name, value) for name, value in pairs if value[0] not in "{["
    )


def _names_secret(name: str) -> bool:
    words = _words(name)
    return bool(_SECRET_NAME.search(words)) and not _POINTER_NAME.search(words)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
