"""Copies of the package managers' and version managers' settings, without their secrets."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_box.text.messages import user_setup as messages

from ..settings.secrets import holds_private_key, may_hold_secret, may_name_secret, without_logins
from ..settings.toml_file import PastLimitsError, refuse_past_limits
from .disk import Disk
from .paths import parents
from .settings_formats import INI, LINES, MAVEN, TOML, WORDS, YAML, Format, Tree
from .toolchains import Toolchains
from .user_setup import UserPaths, UserSetup, read_through_links


class SettingsFile(NamedTuple):
    usual: str  # relative to home
    format: Format
    variable: str | None = None  # names the file, where the user has moved it
    only: tuple[str, ...] = ()  # the only tables to keep, if not all


_MISE_TABLES = ("tools", "settings", "alias", "tool_alias", "plugins")
NPM = SettingsFile(".npmrc", LINES, "NPM_CONFIG_USERCONFIG")
PNPM = SettingsFile(".config/pnpm/rc", LINES)
PNPM_11 = SettingsFile(".config/pnpm/config.yaml", YAML)
PIP = SettingsFile(".config/pip/pip.conf", INI, "PIP_CONFIG_FILE")
UV = SettingsFile(".config/uv/uv.toml", TOML, "UV_CONFIG_FILE")
GO = SettingsFile(".config/go/env", LINES, "GOENV")
OLD_PIP = SettingsFile(".pip/pip.conf", INI)
CONDA = SettingsFile(".condarc", YAML)
MAVEN_SETTINGS = SettingsFile(".m2/settings.xml", MAVEN)
YARN_1 = SettingsFile(".yarnrc", WORDS)
YARN = SettingsFile(".yarnrc.yml", YAML)
_IN_HOME = (
    *(NPM, PNPM, PNPM_11, PIP, UV, GO, OLD_PIP, CONDA, MAVEN_SETTINGS),
    SettingsFile(".config/pypoetry/config.toml", TOML),
    SettingsFile(".bunfig.toml", TOML),
    SettingsFile(".asdfrc", LINES),
    SettingsFile(".config/mise/config.toml", TOML, "MISE_GLOBAL_CONFIG_FILE", _MISE_TABLES),
)
_CARGO_NAMES = ("config.toml", "config")
# Tools look for these in every folder above the working directory.
_ABOVE = (
    *(SettingsFile(f".cargo/{name}", TOML) for name in _CARGO_NAMES),
    *(SettingsFile(name, TOML, only=_MISE_TABLES) for name in ("mise.toml", ".mise.toml")),
    SettingsFile(".npmrc", LINES),
    YARN_1,
    YARN,
    SettingsFile("uv.toml", TOML),
)
_PLAIN_ABOVE = (
    *(".tool-versions", ".python-version", ".node-version", ".nvmrc", ".ruby-version"),
    *(".go-version", ".java-version", "rust-toolchain", "rust-toolchain.toml", ".editorconfig"),
)
_SECRET_TABLES = ("env", "http-basic", "pypi-token", "certificates", "npmRegistries")
_NAMES_CERTIFICATES = re.compile(r"cafile|cert|cainfo|ssl_verify|(https)?CaFilePath", re.IGNORECASE)
# With these, a tool would send no request without the token, which the proxy adds.
_DEMANDS_TOKEN = ("npmAlwaysAuth", "authenticate")
_NAMES_PROXY = re.compile(r"((https?|no|all)[-_]?)?proxy(_servers)?", re.IGNORECASE)


class ToolSettings:
    def __init__(
        self,
        disk: Disk,
        user: UserPaths,
        toolchains: Toolchains,
        setup: UserSetup,
        *,
        keep_proxy: bool,
    ) -> None:
        self._disk = disk
        self._user = user
        self._toolchains = toolchains
        self._setup = setup
        self._keep_proxy = keep_proxy
        self._trees: dict[str, tuple[Format, Tree]] = {}  # by the path inside
        self._above_project: set[str] = set()  # the files that are not the user's own settings

    def collect(self, top: str) -> None:
        """`top` is the highest folder that the sandbox shows of the project."""
        user, disk = self._user, self._disk
        for folder in dict.fromkeys((*parents(top), user.home)):
            for file in _ABOVE:
                if self._is_trusted(folder, file.usual):
                    if folder != user.home:
                        self._above_project.add(f"{folder}/{file.usual}")
                    self._load(f"{folder}/{file.usual}", f"{folder}/{file.usual}", file)
            for name in _PLAIN_ABOVE:
                if self._is_trusted(folder, name):
                    text = disk.read(disk.follow(f"{folder}/{name}").real)
                    self._setup.copies[f"{folder}/{name}"] = text
        for file in _IN_HOME:
            self._load(user.find(file.usual, file.variable), user.usual(file.usual), file)
        if mise := user.named("MISE_CONFIG_DIR"):
            self._load(f"{mise}/config.toml", user.usual(_IN_HOME[-1].usual), _IN_HOME[-1])
        if cargo := user.named("CARGO_HOME"):
            for path in (f"{cargo}/{name}" for name in _CARGO_NAMES):
                self._load(path, path, _ABOVE[0])

    def value(self, file: SettingsFile, *keys: str) -> str | None:
        found: Any = self._trees.get(self._user.usual(file.usual), (None, None))[1]
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found.strip("\"'") if isinstance(found, str) else None

    def set(self, file: SettingsFile, key: str, value: str) -> None:
        self._trees.setdefault(self._user.usual(file.usual), (file.format, {}))[1][key] = value

    def write(self) -> None:
        for path, (format, tree) in self._trees.items():
            self._setup.copies[path] = format.write(tree)

    def _is_trusted(self, folder: str, name: str) -> bool:
        """Links count only directly in home. Elsewhere a worker could aim one at a private file."""
        resolved = self._disk.follow(f"{folder}/{name}")
        return self._disk.is_file(resolved.real) and (
            folder == self._user.home or not resolved.links
        )

    def _load(self, source: str, inside: str, file: SettingsFile) -> None:
        if not (text := read_through_links(self._disk, source)):
            return
        try:
            tree = file.format.read(text)
            refuse_past_limits(tree)
        except PastLimitsError as error:
            warning = messages.TOOL_SETTINGS_PAST_LIMITS(path=source, cause=error.message)
            self._setup.warnings.append(warning)
            return
        except (ValueError, RecursionError):
            # The parser's own words could quote a line that holds a token.
            self._setup.warnings.append(messages.TOOL_SETTINGS_UNPARSED(path=source))
            return
        tree = {key: tree[key] for key in tree if not file.only or key in file.only}
        self._trees[inside] = file.format, dict(self._safe_entries(tree, source))

    def _safe_entries(self, tree: Tree, source: str) -> Iterator[tuple[str, Any]]:
        for written, value in tree.items():
            key = str(written)
            if key in _DEMANDS_TOKEN or self._would_hide_our_authority(key, value, source):
                continue
            if _NAMES_CERTIFICATES.fullmatch(key) and isinstance(value, str):
                self._add_certificates(value.strip("\"'"))
            if self._is_safe(key, value):
                yield key, self._cleaned(value, source)
            else:
                name = without_logins(key) if key.count("/") < 2 else key.rpartition(":")[2]
                self._setup.left_out.append(f"{source}: {name}")

    def _would_hide_our_authority(self, key: str, value: Any, source: str) -> bool:
        """On a private network, the sandbox's own bundle has what the user's settings name."""
        names_authority = _NAMES_CERTIFICATES.fullmatch(key) or key in ("ca", "ca[]")
        is_in_bundle = source not in self._above_project and not source.endswith("bunfig.toml")
        is_replaced = names_authority and is_in_bundle and isinstance(value, str | list)
        return bool(is_replaced) and not self._keep_proxy

    def _add_certificates(self, path: str) -> None:
        # An earlier worker may have written the settings file, so the file that it names is shown
        # only if it really holds certificates, and no key.
        real = self._disk.follow(self._user.expand(path)).real
        text = self._disk.read(real)
        if "-----BEGIN CERTIFICATE-----" in text and not holds_private_key(text):
            self._toolchains.add_data(self._user.expand(path))

    def _is_safe(self, key: str, value: Any) -> bool:
        if key.strip('"').startswith("//") or key in _SECRET_TABLES or may_hold_secret(key):
            return False
        if _NAMES_PROXY.fullmatch(key) and not self._keep_proxy:
            return False
        if isinstance(value, dict | bool):
            return True
        texts = [
            it for it in (value if isinstance(value, list) else [value]) if isinstance(it, str)
        ]
        scoped_registry = key.strip('"').endswith(":registry")
        return (scoped_registry or not may_name_secret(key)) and not any(
            may_hold_secret(without_logins(text)) for text in texts
        )

    def _cleaned(self, value: Any, source: str) -> Any:
        if isinstance(value, dict):
            return dict(self._safe_entries(value, source))
        if isinstance(value, list):
            return [self._cleaned(item, source) for item in value]
        if isinstance(value, str) and (plain := without_logins(value)) != value:
            self._setup.left_out.append(f"{source}: the login in a URL")
            return plain
        return value
