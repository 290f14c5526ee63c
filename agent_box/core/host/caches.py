"""Which of the user's package caches a sandbox gets a private view of.

Only the folders that hold downloads and build results are named. Logs and logins lie beside them.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .paths import parents
from .tool_settings import GO, NPM, PIP, PNPM, PNPM_11, UV, ToolSettings
from .toolchains import Toolchains
from .user_setup import UserPaths, UserSetup

# Each cache costs a mount. A plain command therefore gets a language's caches only if its project
# has one of these files, or the command names one of these programs.
_LANGUAGES = {
    "python": r"pyproject\.toml|setup\.py|requirements.*\.txt|pyvenv\.cfg|uvx?|pip3?|poetry",
    "node": r"package\.json|npm|npx|pnpm|yarn|corepack",
    "rust": r"Cargo\.toml|cargo",
    "go": r"go\.mod|go",
    "java": r"pom\.xml|build\.gradle(\.kts)?|mvnw?|gradlew?",
    "hooks": r"\.pre-commit-config\.yaml|pre-commit",
}
_LANGUAGE_MARKERS = re.compile(
    "|".join(f"(?P<{name}>{signs})" for name, signs in _LANGUAGES.items())
)
ALL_LANGUAGES = frozenset(_LANGUAGES)


class Cache(NamedTuple):
    usual: str  # relative to home
    variable: str | None  # the environment variable that moves the cache
    parts: Sequence[str] = ("",)  # the folders in it to show
    configured: str | None = None  # where the tool's settings put it
    usable_read_only: bool = False  # the tool can build from it without writing to it


def languages_of(names: Collection[str]) -> frozenset[str]:
    """The languages that any of these file names or words is a sign of."""
    return frozenset(
        str(found.lastgroup) for found in map(_LANGUAGE_MARKERS.fullmatch, names) if found
    )


def add_caches(
    languages: Collection[str],
    top: str,
    user: UserPaths,
    settings: ToolSettings,
    toolchains: Toolchains,
    setup: UserSetup,
) -> None:
    pnpm = _pnpm_store(user, settings, toolchains, top)
    for cache in _caches(languages, user, settings, pnpm):
        root = _locate(cache, user)
        paths = [f"{root}/{part}".rstrip("/") for part in cache.parts]
        found = {path: real for path in paths if (real := toolchains.cache_folder(path))}
        setup.caches |= found
        if cache.usable_read_only:
            setup.usable_read_only.update(found.values())
        if cache.variable and root != user.usual(cache.usual) and toolchains.cache_folder(root):
            setup.env[cache.variable] = root
            if root not in found:
                setup.private.append(root)
    if "python" in languages and any(path.endswith("/uv") for path in setup.caches):
        # No hard link can cross from one mount to another, and uv would warn of it every time.
        setup.env["UV_LINK_MODE"] = "copy"
    if "node" in languages:
        # Left to itself, pnpm finds that it cannot link from home, makes a store in the project,
        # and then refuses a `node_modules` that came from the user's store.
        store = _locate(pnpm, user)
        settings.set(PNPM, "store-dir", store)
        settings.set(PNPM_11, "storeDir", store)


def _locate(cache: Cache, user: UserPaths) -> str:
    configured = user.expand(cache.configured or "")
    if configured.startswith("/") and not user.named(cache.variable):
        return os.path.normpath(configured)
    return user.find(cache.usual, cache.variable)


def _pnpm_store(user: UserPaths, settings: ToolSettings, toolchains: Toolchains, top: str) -> Cache:
    home = user.named("PNPM_HOME")
    # For a project on another disk than home, pnpm keeps a store at the top of that disk.
    on_its_disk = (f"{folder}/.pnpm-store" for folder in parents(top))
    configured = (
        user.named("NPM_CONFIG_STORE_DIR")
        or settings.value(NPM, "store-dir")
        or settings.value(PNPM, "store-dir")
        or settings.value(PNPM_11, "storeDir")
        or next((path for path in on_its_disk if toolchains.cache_folder(path) == path), None)
        or (home and f"{home}/store")
    )
    return Cache(".local/share/pnpm/store", None, configured=configured)


def _caches(
    languages: Collection[str], user: UserPaths, settings: ToolSettings, pnpm: Cache
) -> Iterator[Cache]:
    if "python" in languages:
        yield Cache(".cache/uv", "UV_CACHE_DIR", configured=settings.value(UV, "cache-dir"))
        pip = settings.value(PIP, "global", "cache-dir")
        yield Cache(".cache/pip", "PIP_CACHE_DIR", configured=pip)
        yield Cache(".cache/pypoetry", "POETRY_CACHE_DIR")
    if "node" in languages:
        yield Cache(".npm", "NPM_CONFIG_CACHE", ("_cacache", "_npx"), settings.value(NPM, "cache"))
        yield pnpm
        yield Cache(".cache/pnpm", None)
        yield Cache(".cache/yarn", "YARN_CACHE_FOLDER")
        yield Cache(".yarn/berry/cache", None)
        yield Cache(".bun/install/cache", None)
        yield Cache(".cache/node/corepack", "COREPACK_HOME")
        yield Cache(".cache/puppeteer", "PUPPETEER_CACHE_DIR")
        yield Cache(".cache/Cypress", "CYPRESS_CACHE_FOLDER")
    if "python" in languages or "node" in languages:
        yield Cache(".cache/ms-playwright", "PLAYWRIGHT_BROWSERS_PATH")
    if "rust" in languages:
        yield Cache(".cargo", "CARGO_HOME", ("registry", "git"), usable_read_only=True)
    if "go" in languages:
        go_path = (user.named("GOPATH") or settings.value(GO, "GOPATH") or "~/go").split(":")[0]
        modules = settings.value(GO, "GOMODCACHE") or f"{go_path}/pkg/mod"
        yield Cache("go", "GOPATH", (), go_path)
        yield Cache("go/pkg/mod", "GOMODCACHE", configured=modules, usable_read_only=True)
        yield Cache(".cache/go-build", "GOCACHE", configured=settings.value(GO, "GOCACHE"))
    if "java" in languages:
        yield Cache(".m2", None, ("repository", "wrapper"), usable_read_only=True)
        yield Cache(".gradle", "GRADLE_USER_HOME", ("caches/modules-2", "wrapper", "jdks"))
    if "hooks" in languages:
        yield Cache(".cache/pre-commit", "PRE_COMMIT_HOME")
