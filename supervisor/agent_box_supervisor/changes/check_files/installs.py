"""The commands that install what a changed manifest or lock file names, as the user would.

Go, cargo, Maven and Gradle need none: they fetch what is missing when the check runs them.
"""

import json
import os
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..entries import Change, folders_above
from ..log import Tree
from ..task import TaskChanges
from . import names
from .manifests import UNPARSABLE
from .originals import read_text

_NPM = "npm install --no-audit --no-fund"
# For each manifest, the lock files that tell which program installs it. The first one found counts.
_INSTALLERS = {
    "package.json": {
        "pnpm-lock.yaml": "pnpm install --no-frozen-lockfile --config.confirmModulesPurge=false",
        "yarn.lock": "yarn install",
        "bun.lock": "bun install",
        "bun.lockb": "bun install",
        "package-lock.json": _NPM,
        "npm-shrinkwrap.json": _NPM,
    },
    "pyproject.toml": {
        "uv.lock": "uv sync --inexact --all-extras --all-groups || uv sync --inexact",
        "poetry.lock": "poetry install --all-extras",
        "pdm.lock": "pdm install",
    },
    "Pipfile": {"Pipfile.lock": "pipenv install --dev", "Pipfile": "pipenv install --dev"},
    "Gemfile": {"Gemfile.lock": "bundle install", "Gemfile": "bundle install"},
    "composer.json": {"composer.lock": "composer install", "composer.json": "composer install"},
}
_REQUIREMENTS = re.compile(r"(^|/)([^/]*requirements[^/]*|requirements/[^/]*)\.txt$")
_BESIDE_THE_CODE = re.compile(r"(docs?|examples?|benchmarks?|scripts)/")
# With no environment, pip falls back on the home, which here is a throwaway one.
_PIP = """\
pip_install() {
    for python in .venv/bin/python venv/bin/python python3; do command -v $python && break; done
    $python -m pip --version >/dev/null 2>&1 || { uv pip install --python $python "$@"; return; }
    PIP_BREAK_SYSTEM_PACKAGES=1 $python -m pip install "$@"
}
"""


def install_script(
    task: TaskChanges, before: Tree, after: Tree, cwd: str
) -> tuple[str, list[bytes]]:
    """A script to run in `cwd`, and the files that call for it. It is empty if none does."""
    lines: dict[str, None] = {}
    files = []
    for name, change in sorted(task.trees.compare(before, after).items()):
        path = os.fsdecode(name)
        # A manifest among the tests is a fixture.
        is_needed = not (names.is_test(path) or _BESIDE_THE_CODE.match(path))
        if change.is_shown and change.new and is_needed:
            found = dict.fromkeys(_lines(task, after, path, change, cwd))
            lines |= found
            files += [name] if found else []
    steps = "".join(f"({line}) || status=$?\n" for line in lines)
    return (f"{_PIP}status=0\n{steps}exit $status" if lines else ""), files


def _lines(task: TaskChanges, tree: Tree, path: str, change: Change, cwd: str) -> Iterator[str]:
    folder, name = posixpath.split(path)

    def from_cwd(it: str) -> str:
        return shlex.quote("./" + posixpath.relpath(f"/{it}", f"/{cwd}"))

    old = new = None
    if name in ("package.json", "pyproject.toml"):
        old, new = (_needs(name, read_text(task, it)) for it in (change.old, change.new))
    if old == new and new is not None:
        return
    for manifest, locks in _INSTALLERS.items():
        if name == manifest or name in locks:
            for above in (*folders_above(os.fsencode(path)), b""):
                present = task.trees.listing(task.trees.below(tree, above + b"/" if above else b""))
                if lock := next((it for it in locks if it.encode() in present), None):
                    yield f"cd {from_cwd(os.fsdecode(above))} && {{ {locks[lock]}; }}"
                    return
    if name == "package.json":
        yield f"cd {from_cwd(folder)} && {_NPM}"
    elif _REQUIREMENTS.search(path):
        yield f"pip_install -r {from_cwd(path)}"
    elif name in ("setup.py", "setup.cfg"):
        yield f"pip_install -e {from_cwd(folder)}"
    elif name == "pyproject.toml":
        added = (new or set()) - (old or set())
        if packages := sorted(it for it in added if not it.startswith("-")):
            yield f"pip_install {shlex.join(packages)}"
        if len(packages) < len(added):
            yield f"pip_install -e {from_cwd(folder)}"


def _needs(name: str, text: str | None) -> set[str] | None:
    """What a manifest has installed, if that is known. A command's entry begins with a dash."""
    with suppress(*UNPARSABLE, AttributeError, TypeError):
        if text and name == "package.json":
            about = re.compile(r"(?i)dependencies|overrides|resolutions|workspaces|pnpm")
            return {repr(it) for it in json.loads(text).items() if about.search(it[0])}
        if text and name == "pyproject.toml":
            data: dict[str, Any] = tomllib.loads(text)
            project = data.get("project", {})
            groups = (project.get("optional-dependencies", {}), data.get("dependency-groups", {}))
            lists = [project.get("dependencies", []), *(it for of in groups for it in of.values())]
            commands = {f"-{it}" for it in project.get("scripts", {}).items()}
            return commands | {it for of in lists for it in of if isinstance(it, str)}
    return None
