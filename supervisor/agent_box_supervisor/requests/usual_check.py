"""Recognises a project's usual test command, so that it can be offered. It is never run unasked.

A worker may have written these files, so no link is followed, and none of their text reaches the
answer. Everything here blocks.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from agent_box.core.host import beneath

MAX_BYTES = 256 * 1024
_RUNNERS_BY_LOCK = {
    "pnpm-lock.yaml": "pnpm test",
    "yarn.lock": "yarn test",
    "bun.lock": "bun run test",
    "bun.lockb": "bun run test",
}
_PYTEST_BY_LOCK = {
    "uv.lock": "uv run pytest",
    "poetry.lock": "poetry run pytest",
    "pdm.lock": "pdm run pytest",
}
_PYTHON_SETTINGS = (
    *("pyproject.toml", "setup.cfg", "tox.ini"),
    *("requirements.txt", "requirements-dev.txt"),
)


class _Project:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def has(self, *paths: str) -> bool:
        return any(beneath.status(self._folder, path) for path in paths)

    def text(self, *paths: str) -> str:
        """The start of each of these files that exists."""
        texts = []
        for path in paths:
            with suppress(OSError), beneath.reading(self._folder, path) as file:
                texts.append(file.read(MAX_BYTES).decode("utf-8-sig", "replace"))
        return "\n".join(texts)

    def choose(self, by_file: dict[str, str], otherwise: str) -> str:
        return next((by_file[path] for path in by_file if self.has(path)), otherwise)

    def has_python_tests(self, folder: str) -> bool:
        names = (os.path.basename(path) for path, _ in beneath.entries(self._folder, folder))
        return any(name.startswith("test_") and name.endswith(".py") for name in names)


def usual_check(folder: str) -> str | None:
    """A task runner's `test` speaks for the whole project. Otherwise each language adds its own."""
    project = _Project(folder)
    for runner, files in (
        ("make", ("GNUmakefile", "makefile", "Makefile")),
        ("just", ("justfile",)),
    ):
        if re.search(r"^test *:(?!:?=)", project.text(*files), re.MULTILINE):
            return f"{runner} test"
    return " && ".join(_of_languages(project)) or None


def _of_languages(project: _Project) -> Iterator[str]:
    if _has_test_script(project.text("package.json")):
        yield project.choose(_RUNNERS_BY_LOCK, "npm test")
    if python := _of_python(project):
        yield python
    if project.has("go.mod"):
        yield "go test ./..."
    if project.has("Cargo.toml"):
        yield "cargo test"
    if project.has("pom.xml"):
        yield "./mvnw test" if project.has("mvnw") else "mvn test"
    elif project.has("build.gradle", "build.gradle.kts"):
        yield "./gradlew test" if project.has("gradlew") else "gradle test"
    if project.has("Gemfile") and project.has(".rspec", "spec/spec_helper.rb"):
        yield "bundle exec rspec"
    elif project.has("Gemfile") and project.has("Rakefile") and project.has("test"):
        yield "bundle exec rake test"


def _has_test_script(manifest: str) -> bool:
    """`npm init` writes a script that only fails."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        script = json.loads(manifest)["scripts"]["test"]
        return bool(script) and "no test specified" not in script
    return False


def _of_python(project: _Project) -> str | None:
    python = ".venv/bin/python" if project.has(".venv/pyvenv.cfg") else "python3"
    names_pytest = "pytest" in project.text(*_PYTHON_SETTINGS)
    uses_pytest = names_pytest or project.has("pytest.ini", "conftest.py", "tests/conftest.py")
    if project.has("manage.py") and not uses_pytest:
        return f"{python} manage.py test"
    if uses_pytest or any(map(project.has_python_tests, ("", "tests", "test"))):
        return project.choose(_PYTEST_BY_LOCK, f"{python} -m pytest")
    return None
