"""Which of a client's variables follow its request into the sandbox."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

PROXY_NAMES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
# These follow only into a sandbox that has a terminal.
TERMINAL_NAMES = (
    *("TERM", "COLORTERM", "COLORFGBG", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "WT_SESSION"),
    *("NO_COLOR", "FORCE_COLOR", "EDITOR", "VISUAL"),
)
CA_NAMES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
)
# Before a variable's name, this marks a value that may hold a registry's token. It stays outside.
FOR_REGISTRIES = "AGENT_BOX_FOR_REGISTRIES_"
UMASK = "UMASK"  # not a real variable: the client's umask, in octal

# fmt: off
# These say where the user's tools keep things. The sandbox gets such a variable only if it also
# shows the folder. PWD tells by which links the user reached the project.
LOCATION_NAMES = frozenset((
    "PWD", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "GIT_CONFIG_GLOBAL",
    "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "MISE_CONFIG_DIR", "MISE_GLOBAL_CONFIG_FILE",
    "NVM_DIR", "PYENV_ROOT", "RBENV_ROOT", "RUSTUP_HOME", "VOLTA_HOME", "JAVA_HOME", "GOROOT",
    "VIRTUAL_ENV", "CONDA_PREFIX", "UV_PYTHON_INSTALL_DIR",
    "CARGO_HOME", "GOPATH", "GOMODCACHE", "GOCACHE", "GOENV", "GRADLE_USER_HOME",
    "PIP_CONFIG_FILE", "PIP_CACHE_DIR", "UV_CONFIG_FILE", "UV_CACHE_DIR", "POETRY_CACHE_DIR",
    "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CACHE", "NPM_CONFIG_STORE_DIR", "PNPM_HOME",
    "YARN_CACHE_FOLDER", "COREPACK_HOME", "PLAYWRIGHT_BROWSERS_PATH", "PRE_COMMIT_HOME",
    "PUPPETEER_CACHE_DIR", "CYPRESS_CACHE_FOLDER",
))
# These choose a version, an index or an author, and arrive as they are but for logins in URLs.
_TOOL_NAMES = frozenset((
    "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
    "GIT_LFS_SKIP_SMUDGE", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "MISE_ENV",
    "UV_PYTHON", "UV_PYTHON_PREFERENCE", "UV_PYTHON_DOWNLOADS", "UV_PROJECT_ENVIRONMENT",
    "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY",
    "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_EXCLUDE_NEWER", "UV_OFFLINE",
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_NO_INDEX",
    "NPM_CONFIG_REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY",
    "GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN",
    "CGO_ENABLED", "RUSTFLAGS", "CARGO_NET_OFFLINE", "RUSTUP_DIST_SERVER",
))
# fmt: on
_TOOL_PATTERNS = (("ASDF_", "_VERSION"), ("MISE_", "_VERSION"), ("CARGO_REGISTRIES_", "_INDEX"))
_NAMES = ("PATH", "HOME", "SHELL", "LANG", "LANGUAGE", "TZ", *CA_NAMES)


def client_env(environ: Mapping[str, str]) -> dict[str, str]:
    """PATH, HOME, SHELL, locale, time zone, proxy, CA and tool settings; never a token."""
    kept = {}
    for written in environ:
        name = written.upper() if written.startswith("npm_config_") else written
        if name in _NAMES or name.startswith("LC_") or name.lower() in PROXY_NAMES:
            kept[name] = environ[written]
        elif name in LOCATION_NAMES or _is_tool_setting(name):
            kept[name] = _without_logins(environ[written])
    if not kept.get("PATH"):
        # A client on another machine sends no PATH, and its shell and folder mean nothing here.
        kept.pop("SHELL", None)
        kept.pop("PWD", None)
    return kept


def own_env() -> dict[str, str]:
    """What this process sends as `client_env`."""
    env = client_env(os.environ)
    env |= {FOR_REGISTRIES + name: os.environ[name] for name in _registry_variables(env)}
    # `os.umask` can only read the umask by changing it, which another thread could notice.
    try:
        with open("/proc/self/status", "rb") as status:
            if mask := status.read().partition(b"\nUmask:\t")[2][:4]:
                env[UMASK] = mask.decode()
    except OSError:
        pass  # Windows has neither the file nor a umask.
    return env


def whole_env() -> dict[str, str]:
    """For signing and pushing, whose helpers may read any variable. No sandbox gets them."""
    return {name: it for name, it in os.environ.items() if f"{name}{it}".isprintable()} | own_env()


def _registry_variables(kept: Mapping[str, str]) -> set[str]:
    """Those that hold an index's login, and those that the user's npm settings refer to."""
    names = {"NETRC", *(name for name in kept if kept[name] != os.environ.get(name))}
    logins = ("_USERNAME", "_PASSWORD")
    names.update(it for it in os.environ if it.startswith("UV_INDEX_") and it.endswith(logins))
    home = os.path.expanduser("~")
    pnpm = f"{kept.get('XDG_CONFIG_HOME') or f'{home}/.config'}/pnpm/rc"
    for path in (
        kept.get("NPM_CONFIG_USERCONFIG") or f"{home}/.npmrc",
        pnpm,
        f"{home}/.yarnrc.yml",
    ):
        if os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, encoding="utf-8", errors="replace") as file:
                references = (it.partition("}")[0] for it in file.read(1 << 20).split("${")[1:])
            names.update(it.partition("-")[0].rstrip(":?") for it in references)
    return {name for name in names if name.isidentifier() and name in os.environ}


def _is_tool_setting(name: str) -> bool:
    return name in _TOOL_NAMES or any(
        name.startswith(start) and name.endswith(end) for start, end in _TOOL_PATTERNS
    )


def _without_logins(value: str) -> str:
    if "://" not in value:
        return value
    from .secrets import without_logins

    return without_logins(value)
