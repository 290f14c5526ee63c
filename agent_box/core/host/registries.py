"""The package registries in the user's own settings, and how their tools reach each.

A project's files are a worker's to write, so they neither admit a host nor direct a token.
"""

import base64
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from ..settings.host_presets import PRESETS
from ..settings.registry import Registry, targets_of
from .disk import DiskCache
from .own_settings import OwnSettings
from .settings_formats import INI, TOML, Tree
from .tool_settings import CONDA, GO, MAVEN_SETTINGS, NPM, OLD_PIP, PIP, PNPM, UV, YARN, YARN_1

# An index's files lie beside it. Azure's lie under the feed's id, in place of its name.
_INDEX_ALONE = re.compile(r"(?<=/_packaging/).*|(?<=/)\+?simple/?$")
_MIRROR_VARIABLES = re.compile(r"GOPROXY|RUSTUP_DIST_SERVER|CARGO_REGISTRIES_\w+_INDEX")
_NPM_VARIABLES = ("YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "COREPACK_NPM_REGISTRY")
_INDEX_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"),
    *("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
)

_cache = DiskCache[list[Registry]]()


def users_registries(env: Mapping[str, str], writable: Sequence[str]) -> list[Registry]:
    """`env` is the client's, with HOME. `writable` starts with the worker's folder. It blocks."""
    folders = [it if it.startswith("~") else os.path.join(writable[0], it) for it in writable]

    def read(own: OwnSettings) -> list[Registry]:
        return [it for tool in (_npm, _yarn, _python, _cargo, _git, _mirrors) for it in tool(own)]

    key = (*folders, *env.items())
    return _cache.get(key, lambda disk: read(OwnSettings(disk, env, folders)))


def _npm(own: OwnSettings) -> Iterator[Registry]:
    """npm, pnpm and Yarn 1 share their settings. A token names the URL that it is for."""
    trees = [own.tree(it) for it in (YARN_1, NPM, PNPM)]
    settings = {own.word(key): value for tree in trees for key, value in tree.items()}
    words = {key: own.word(value) for key, value in settings.items()}
    urls = [url for key, url in words.items() if f":{key}".endswith(":registry")]
    urls += [own.env.get(name, "") for name in ("NPM_CONFIG_REGISTRY", *_NPM_VARIABLES)]

    def login(prefix: str) -> str | None:
        if token := words.get(f"{prefix}_authToken"):
            return f"Bearer {token}"
        if encoded := words.get(f"{prefix}_auth"):
            return f"Basic {encoded}"
        with suppress(KeyError, ValueError):
            password = base64.b64decode(words[f"{prefix}_password"]).decode()
            return _basic(words[f"{prefix}username"], password)
        return None

    found = [(url, _login_in(url)) for url in urls]
    # Old versions took a login with no URL as the one for the main registry.
    found.append((words.get("registry", ""), login("")))
    for place in {key.rpartition(":")[0] for key in words if key.startswith("//")}:
        is_plain = any(f"{url}/".startswith(f"http://{place.split('/')[2]}/") for url in urls)
        found.append((f"{'http' if is_plain else 'https'}:{place}", login(f"{place}:")))
    authorities = [value for key, value in settings.items() if f":{key}".endswith(":cafile")]
    yield from _reached(
        found,
        "@npm",
        proxy=words.get("https-proxy") or words.get("proxy"),
        certificates=own.certificates(*authorities, settings.get("ca"), *settings.get("ca[]", ())),
        unverified=urls if words.get("strict-ssl") == "false" else (),
    )


def _yarn(own: OwnSettings) -> Iterator[Registry]:
    top = own.tree(YARN)

    def login(table: Tree) -> str | None:
        if token := own.word(table.get("npmAuthToken")):
            return f"Bearer {token}"
        user, is_plain, password = own.word(table.get("npmAuthIdent")).partition(":")
        return _basic(user, password) if is_plain else f"Basic {user}" if user else None

    main = own.word(top.get("npmRegistryServer")) or "https://registry.yarnpkg.com"
    found = [(main, login(top))] if top else []
    for scope in _tables(top.get("npmScopes")).values():
        found.append((own.word(scope.get("npmRegistryServer")) or main, login(scope)))
    for url, table in _tables(top.get("npmRegistries")).items():
        found.append((f"https:{url}" if url.startswith("//") else url, login(table)))
    yield from _reached(
        found,
        "@npm",
        proxy=own.word(top.get("httpsProxy") or top.get("httpProxy")),
        certificates=own.certificates(top.get("httpsCaFilePath"), top.get("caFilePath")),
        unverified=[url for url, _ in found] if top.get("enableStrictSsl") is False else (),
    )


def _python(own: OwnSettings) -> Iterator[Registry]:
    trees = [own.tree_at("/etc/pip.conf", INI), own.tree(OLD_PIP), own.tree(PIP)]
    pip = [(k.replace("_", "-"), v) for tree in trees for s in tree.values() for k, v in s.items()]
    uv = own.tree(UV)
    settings = [*pip, *uv.items(), *_tables(uv).get("pip", {}).items()]

    def listed(keys: Sequence[str], variables: Sequence[str]) -> list[str]:
        values = [value for key, value in settings if key in keys]
        texts = _texts([values, [own.env.get(name) for name in variables]])
        return " ".join(texts).split()

    indexes = [("", url) for url in listed(("index-url", "extra-index-url"), _INDEX_VARIABLES)]
    for table in uv["index"] if isinstance(uv.get("index"), list) else ():
        if isinstance(table, dict):
            indexes.append((str(table.get("name", "")), str(table.get("url"))))
    found, netrc = [], _netrc(own)
    for name, url in indexes:
        if named := re.fullmatch(r"([\w.-]+)=(.*)", url):
            name, url = named.groups()
        variable = "UV_INDEX_" + re.sub(r"\W", "_", name).upper()
        user, password = (own.env.get(f"{variable}_{it}", "") for it in ("USERNAME", "PASSWORD"))
        with suppress(ValueError):
            login = _basic(user, password) if password else _login_in(url)
            found.append((_INDEX_ALONE.sub("", url), login or netrc.get(urlsplit(url).hostname)))
    trusted = listed(("trusted-host", "allow-insecure-host"), ["PIP_TRUSTED_HOST"])
    yield from _reached(
        found,
        "@pypi",
        proxy=dict(pip).get("proxy"),
        certificates=own.certificates(*(value for key, value in pip if key == "cert")),
        unverified=[url for url, _ in found if _names_of(url).intersection(trusted)],
    )


def _netrc(own: OwnSettings) -> dict[str | None, str]:
    """Each machine's login. The standard parser follows links, and quotes passwords in errors."""
    text = re.sub(r"(?m)^\s*#.*", "", own.text(own.env.get("NETRC") or "~/.netrc"))
    words = iter(quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', text))
    machines: dict[str | None, dict[str, str]] = {}
    fields: dict[str, str] = {}
    for word in words:
        if word == "machine":
            fields = machines.setdefault(next(words, "").lower(), {})
        elif word == "default":
            fields = {}
        elif word in ("login", "password", "account"):
            fields.setdefault(word, next(words, ""))
    return {
        name: _basic(it.get("login", ""), it["password"])
        for name, it in machines.items()
        if "password" in it
    }


def _cargo(own: OwnSettings) -> Iterator[Registry]:
    folder = own.user.named("CARGO_HOME") or own.user.usual(".cargo")
    tree = _tables(
        own.tree_at(f"{folder}/config", TOML) or own.tree_at(f"{folder}/config.toml", TOML)
    )
    tables = [it for name in ("source", "registries") for it in _tables(tree.get(name)).values()]
    http = tree.get("http", {})
    yield from _reached(
        [(own.word(it.get("registry") or it.get("index")), None) for it in tables],
        "@crates",
        proxy=own.word(http.get("proxy")),
        certificates=own.certificates(http.get("cainfo")),
    )


def _git(own: OwnSettings) -> Iterator[Registry]:
    """Git's settings admit no host, but they may say how GitHub is reached."""
    http = [(key.removesuffix("/"), value) for key, value in own.git() if key.startswith("http.")]
    for_github = re.compile(r"http\.(https://github\.com/?\.)?proxy")
    proxies = [value for key, value in http if for_github.fullmatch(key)]
    yield from _reached(
        [],
        "@github",
        proxy=proxies[-1] if proxies else None,
        certificates=own.certificates(*(v for key, v in http if key.endswith(".sslcainfo"))),
    )


def _mirrors(own: OwnSettings) -> Iterator[Registry]:
    """Go's, rustup's, conda's and Maven's, and those of Cargo that variables name."""
    conda = own.tree(CONDA)
    values = [
        *(value for name, value in own.env.items() if _MIRROR_VARIABLES.fullmatch(name)),
        own.tree(GO).get("GOPROXY"),
        *(value for key, value in conda.items() if "channel" in str(key)),
        *(mirror.get("url") for mirror in own.tree(MAVEN_SETTINGS).get("mirrors", ())),
    ]
    urls = [url for text in _texts(values) for url in re.split(r"[,|]", text)]
    certificates = own.certificates(conda.get("ssl_verify"))
    yield from _reached([(url, None) for url in urls], "@go", certificates=certificates)


def _reached(
    found: Iterable[tuple[str, str | None]],
    preset: str,
    *,
    proxy: str | None = None,
    certificates: str = "",
    unverified: Sequence[str] = (),
) -> Iterator[Registry]:
    """One tool's URLs with their logins. Its public hosts are added if it has a way of its own."""
    proxy = None if proxy in ("false", "null") else proxy
    public = [f"https://{host}" for host in PRESETS[preset] if "*" not in host]
    for url, login in (*found, *((it, None) for it in public if proxy or certificates)):
        with suppress(ValueError):
            parts = urlsplit(url.strip().removeprefix("sparse+"))
            if parts.scheme not in ("http", "https"):
                continue
            targets_of(plain := f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
            is_header = login and login.isascii() and login.isprintable()
            registry = Registry(url=plain, authorization=login if is_header else None)
            if proxy:
                registry["proxy"] = proxy
            if certificates:
                registry["certificates"] = certificates
            if url in unverified:
                registry["unverified"] = True
            yield registry


def _names_of(url: str) -> set[str | None]:
    parts = urlsplit(url)
    return {parts.hostname, parts.netloc.rpartition("@")[2]}


def _login_in(url: str) -> str | None:
    with suppress(ValueError):
        if (parts := urlsplit(url)).username is not None:
            return _basic(unquote(parts.username or ""), unquote(parts.password or ""))
    return None


def _basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode()


def _tables(tree: Any) -> dict[str, Tree]:
    pairs = tree.items() if isinstance(tree, dict) else ()
    return {str(name): table for name, table in pairs if isinstance(table, dict)}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
