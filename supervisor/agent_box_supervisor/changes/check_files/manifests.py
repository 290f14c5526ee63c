"""Takes back the test entries of a manifest, and leaves the rest, such as new dependencies."""

import copy
import io
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from .reach import Reach

Data = dict[str, Any]
Place = tuple[str, ...]

NAMES = re.compile(
    r"""package\.json | pyproject\.toml | setup\.cfg | tox\.ini | Cargo\.toml | go\.(mod|work)
    | pom\.xml | (build|settings)\.gradle(\.kts)? | gradle\.properties | \.npmrc""",
    re.VERBOSE,
)
# What a worker's text can make a parser raise. Those of TOML and JSON raise `ValueError`.
UNPARSABLE = (ValueError, RecursionError)

_OF_JAVASCRIPT = ("jest", "mocha", "ava", "tap", "c8", "nyc", "vitest", "config")
_OF_PYTHON = ("pytest", "coverage")
# The entries of these count only if the check runs the program.
_TOOLS = (
    *("tox", "nox", "poe", "mypy", "ruff", "pyright", "pylint", "black", "isort", "flake8"),
    *("eslint", "prettier"),
)
_NO_TESTS_YET = "no test specified"
# In these formats, the parts that are about tests are only compared.
_TEST_PARTS = {
    "pom.xml": r"""(?sx) <plugin>(?:(?!</plugin>).){0,400}?(?:surefire|failsafe|jacoco)
        .*?(?:</plugin>|\Z)
        | <(?:skip\w*|maven\.test[\w.]*|test\w*|surefire[\w.]*|(?:excludedG|g)roups)>[^<]*""",
    ".npmrc": r"(?mi)^[ \t]*(?:script.shell|node.options|ignore.scripts|if.present|workspace).*",
    "gradle.properties": r"(?mi)^.*test.*",
}
_GRADLE_DEPENDENCY = re.compile(r"\s*\w*([Ii]mplementation|[Aa]pi|Only|Processor|Compile)\b")


def with_original_tests(name: str, old: str, new: str, reach: Reach) -> str:
    """`new` itself if its test entries are those of `old`, which is empty for a new file."""
    if name in _TEST_PARTS:
        is_same = re.findall(_TEST_PARTS[name], old) == re.findall(_TEST_PARTS[name], new)
        return new if is_same else old
    if ".gradle" in name:
        return new if list(_gradle_tests(old)) == list(_gradle_tests(new)) else old
    if name.startswith("go."):
        return new if old else old  # A new module takes its folder out of `./...`.
    load, dump, places = _FORMATS[name]
    try:
        before, after = load(old) if old else {}, load(new)
        restored = copy.deepcopy(after)
        for place in list(places(before, after, reach)):
            _put(restored, place, _get(before, place))
        return new if restored == after else dump(restored)
    except UNPARSABLE:
        return old


def _package_json(old: Data, new: Data, reach: Reach) -> Iterator[Place]:
    yield from ((key,) for key in _OF_JAVASCRIPT)
    yield from ((key,) for it in tools_run(reach) for key in (it, f"{it}Config", f"{it}Ignore"))
    for name in reach.scripts:
        if name != "test" or _NO_TESTS_YET not in str(
            _get(old, ("scripts", name)) or _NO_TESTS_YET
        ):
            yield "scripts", name
    yield from _if_narrowed(old, new, ("workspaces",))


def _pyproject(old: Data, new: Data, reach: Reach) -> Iterator[Place]:
    yield from (("tool", name) for name in (*_OF_PYTHON, *tools_run(reach)))
    yield "project", "entry-points", "pytest11"
    yield "tool", "poetry", "plugins", "pytest11"
    if "task" in reach.words:
        yield "tool", "taskipy"
    if "pdm" in reach.words:
        yield "tool", "pdm", "scripts"
    if "hatch" in reach.words:
        environments = ("tool", "hatch", "envs")
        yield from ((*environments, name, "scripts") for name in _keys(environments, old, new))


def _ini(old: Data, new: Data, reach: Reach) -> Iterator[Place]:
    tools = ("tool:pytest", *_OF_PYTHON, *tools_run(reach))
    tools += ("testenv",) if "tox" in reach.words else ()
    for section in _keys((), old, new):
        if section.startswith(tools):
            keys = _keys((section,), old, new) - {"deps", "extras"}
            yield from ((section, key) for key in keys)


def _cargo(old: Data, new: Data, reach: Reach) -> Iterator[Place]:
    yield from (("package", "autotests"), ("profile", "test"), ("workspace", "exclude"))
    yield from (("lib", key) for key in ("test", "doctest", "harness"))
    yield ("test",)
    yield from [("lints",), ("workspace", "lints")] if "clippy" in reach.words else ()
    if _get(old, ("workspace", "default-members")) is None:
        yield "workspace", "default-members"
    for place in (("workspace", "members"), ("workspace", "default-members")):
        yield from _if_narrowed(old, new, place)
    yield from _if_narrowed(old, new, ("features", "default"))


def _if_narrowed(old: Data, new: Data, place: Place) -> Iterator[Place]:
    """A list may grow. An item that it loses takes its tests along."""
    before, after = _get(old, place), _get(new, place)
    if isinstance(before, list) and not (
        isinstance(after, list) and all(it in after for it in before)
    ):
        yield place


def tools_run(reach: Reach) -> list[str]:
    return [name for name in _TOOLS if name in reach.words]


def _gradle_tests(text: str) -> Iterator[str]:
    """Each line that speaks of tests and names no dependency, with the block that it opens."""
    depth = 0
    for line in text.splitlines():
        if depth > 0 or ("test" in line.lower() and not _GRADLE_DEPENDENCY.match(line)):
            depth = max(depth, 0) + line.count("{") - line.count("}")
            yield line.strip()


def _keys(place: Place, *versions: Data) -> set[str]:
    tables = (_get(it, place) for it in versions)
    return {key for table in tables if isinstance(table, dict) for key in table}


def _get(data: Any, place: Place) -> Any:
    for key in place:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _put(data: Data, place: Place, value: Any) -> None:
    """None removes the entry. Raises `ValueError` if something that is no table is in the way."""
    if _get(data, place) == value:
        return
    for key in place[:-1]:
        data = data.setdefault(key, {}) if isinstance(data, dict) else data
    if not isinstance(data, dict):
        raise ValueError(place)
    if value is None:
        del data[place[-1]]
    else:
        data[place[-1]] = value


# The next two import what the supervisor seldom needs, and has no room to keep loaded.
def _dump_toml(data: Data) -> str:
    import tomlkit

    return tomlkit.dumps(data)


def _load_ini(text: str) -> Data:
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = str  # type: ignore[method-assign, assignment]
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from None
    return {section: dict(parser[section]) for section in parser.sections()}


def _dump_ini(data: Data) -> str:
    out = io.StringIO()
    for section, entries in data.items():
        out.write(f"[{section}]\n")
        out.writelines(
            f"{key} = {it}".replace("\n", "\n    ") + "\n" for key, it in entries.items()
        )
    return out.getvalue()


_Places = Callable[[Data, Data, Reach], Iterator[Place]]
_FORMATS: dict[str, tuple[Callable[[str], Data], Callable[[Data], str], _Places]] = {
    "package.json": (json.loads, lambda data: json.dumps(data, indent=2) + "\n", _package_json),
    "pyproject.toml": (tomllib.loads, _dump_toml, _pyproject),
    "Cargo.toml": (tomllib.loads, _dump_toml, _cargo),
    "setup.cfg": (_load_ini, _dump_ini, _ini),
    "tox.ini": (_load_ini, _dump_ini, _ini),
}
