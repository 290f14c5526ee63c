"""Decides what an agent gets of a project's untracked file that may hold a secret. No I/O.

An agent's edits to a masked file are never applied, so a false alarm loses work. A file's name
therefore decides how much evidence it takes, and source code and prose are never changed.
"""

import codecs
import re

from .secret_values import Syntax, mask_values
from .secrets import Evidence, hints_at_secret, mask_private_keys, names_key_file

MAX_BYTES = 256 * 1024

_SYNTAX_BY_SUFFIX = {
    **dict.fromkeys(("json", "jsonc", "json5", "toml", "tfvars", "tfstate"), Syntax.QUOTED),
    **dict.fromkeys(("yml", "yaml"), Syntax.YAML),
    **dict.fromkeys(("ini", "cfg", "cnf", "conf", "properties"), Syntax.LINES),
}
_SYNTAX_BY_NAME = {
    **dict.fromkeys((".npmrc", ".pypirc", ".git-credentials", ".s3cfg"), Syntax.LINES),
    **dict.fromkeys((".netrc", "_netrc", ".yarnrc"), Syntax.SPACED),
    **dict.fromkeys((".pgpass", "pgpass.conf"), Syntax.PGPASS),
    **dict.fromkeys((".terraformrc", ".dockercfg"), Syntax.QUOTED),
    "credentials": Syntax.LINES,
}
_SETTINGS_WITH_TOKENS = re.compile(
    r"\.yarnrc\.yml|pip\.(?:conf|ini)|\.?mcp\.json|(?:gradle|local|keystore|key)\.properties"
    r"|settings\.local\.json|local\.settings\.json|\.?bunfig\.toml|\.my\.cnf|\.env\..*"
    r"|.*\.(?:tfvars(?:\.json)?|tfstate|env\.json)"
)
_ONLY_FOR_SECRETS = re.compile(r"\.?(?:secrets?|credentials|auth|client_secrets?)(?:[._].*)?")
_DOTENV = re.compile(r"\.(?:env|envrc|flaskenv|dev\.vars|secrets)(?:[._~-].*)?|.*\.env(?:\..*)?")
# This quick test passes every name that `_DOTENV` or `names_key_file` can match.
_WORTH_A_LOOK = re.compile(r"env|\.vars|secret|id_|\.(?:key|p12|pfx|ppk|jks)$")
_EXAMPLE = re.compile(
    r"[._-](?:example|sample|template|tmpl|tpl|dist)(?![a-z])|^(?:example|sample)"
)
_LOCK_FILE = re.compile(r"[.-]lock\.|shrinkwrap")
_CODE_AND_PROSE = frozenset(
    re.findall(
        r"\w+",
        "py pyi pyc ipynb js mjs cjs jsx ts mts cts tsx map vue svelte go rs c h cc cpp hpp cs "
        "java kt scala swift rb php pl lua dart ex exs md mdx rst adoc tex html htm snap pub",
    )
)
_FIXTURE_FOLDERS = frozenset({"fixtures", "__fixtures__", "testdata", "test-data", "test_data"})
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__", "spec"})
# A translation such as `locales/en/auth.json` has a "password" that is a label.
_TRANSLATION_FOLDERS = frozenset({"locale", "locales", "i18n", "lang", "translations", "messages"})
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_OTHER_KEY_STARTS = ("PuTTY-User-Key-File-", "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY")
_SERVICE_ACCOUNT = re.compile(r'"type"\s*+:\s*+"service_account"')


def is_named_like_one(path: str) -> bool:
    """Whether the name is that of a dotenv file, a key file, or settings that often hold tokens."""
    name = path.rpartition("/")[2].lower()
    if _WORTH_A_LOOK.search(name) and names_key_file(name):
        return True
    kind = _kind_of_settings(path, name)
    return kind is not None and (kind[0] is Syntax.DOTENV or kind[1] is not Evidence.CERTAIN)


def without_secrets(path: str, data: bytes) -> bytes | None:
    """`data` itself if it is harmless, None for a key file, or else `data` with secrets replaced.

    `path` is relative to the project's top.
    """
    name = path.rpartition("/")[2].lower()
    if _WORTH_A_LOOK.search(name) and names_key_file(name):
        return None
    kind = _kind_of_settings(path, name)
    may_be_key = b"PRIVATE KEY" in data or data.startswith((b"PuTTY-", *_UTF16))
    if not kind and not may_be_key:
        return data
    encoding, errors = _encoding(data)
    text = data.decode(encoding, errors)
    if may_be_key and _is_key_file(name, text, kind[0] if kind else None):
        return None
    if not kind or (kind[1] is Evidence.CERTAIN and not hints_at_secret(text)):
        return data
    body = text.removeprefix("\ufeff")
    masked = mask_values(body, *kind)
    if masked == body:
        return data
    return (text[: len(text) - len(body)] + masked).encode(encoding, errors)


def _kind_of_settings(path: str, name: str) -> tuple[Syntax, Evidence] | None:
    suffix = name.rpartition(".")[2]
    if suffix in _CODE_AND_PROSE:
        return None
    if name == "config" or name == "config.worktree":
        return (Syntax.LINES, Evidence.NAME) if ".git/" in path else None
    syntax = _SYNTAX_BY_NAME.get(name) or _SYNTAX_BY_SUFFIX.get(suffix)
    if not syntax:
        if not _WORTH_A_LOOK.search(name) or not _DOTENV.fullmatch(name):
            return None
        syntax = Syntax.DOTENV
    folders = path.lower().split("/")[:-1]
    is_fixture = not _FIXTURE_FOLDERS.isdisjoint(folders)
    if syntax is Syntax.DOTENV or name in _SYNTAX_BY_NAME or _SETTINGS_WITH_TOKENS.fullmatch(name):
        evidence = Evidence.NAME
    elif _ONLY_FOR_SECRETS.fullmatch(name) and _TRANSLATION_FOLDERS.isdisjoint(folders):
        evidence = Evidence.NAME_OR_LOOK
    elif is_fixture or not _TEST_FOLDERS.isdisjoint(folders) or _LOCK_FILE.search(name):
        return None
    else:
        return syntax, Evidence.CERTAIN
    return syntax, Evidence.CERTAIN if is_fixture or _EXAMPLE.search(name) else evidence


def _encoding(data: bytes) -> tuple[str, str]:
    """An encoding and an error handler with which any bytes are written back as they were."""
    utf16 = _UTF16.get(data[:2])
    if not utf16 and 0 in data[:2]:
        utf16 = "utf-16-be" if data[0] == 0 else "utf-16-le"
    if utf16 and len(data) % 2 == 0:
        return utf16, "surrogatepass"
    return "utf-8", "surrogateescape"


def _is_key_file(name: str, text: str, syntax: Syntax | None) -> bool:
    if text.lstrip("\ufeff").startswith(_OTHER_KEY_STARTS):
        return True
    if name.rpartition(".")[2] in _CODE_AND_PROSE or mask_private_keys(text) == text:
        return False
    if syntax is Syntax.QUOTED:
        return bool(_SERVICE_ACCOUNT.search(text))
    # Settings keep their other values, and a program may have a test key compiled into it.
    return syntax is None and "\0" not in text
