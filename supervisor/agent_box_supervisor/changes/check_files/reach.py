"""What a check's command names, also through `package.json`, a Makefile and its own scripts.

The shell's text is only skimmed. A script that is run is a part of the check, unless its output is
captured: then it is the program under test.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from . import names

# The word after one of these is what really runs.
_LAUNCHER = re.compile(
    r"""(ba|da|z|k)?sh | \. | source | python[\d.]* | node | ruby | perl | php | deno | bun | tsx
    | ts-node | env | timeout | time | exec | nice | command | xvfb-run | cross-env | uvx? | poetry
    | pipenv | pdm | hatch | coverage | npx | bundle | run | if | then | else | do | while | until
    | ! | \$\w+ | \w+=.* | -.* | \d+[smh]? | [@+]""",
    re.VERBOSE,
)
_TEST_RUNNERS = {"pytest", "unittest", "mocha", "jest", "vitest", "ava", "bats", "rspec", "--test"}
_PACKAGE_MANAGERS = {
    *("npm", "pnpm", "yarn", "bun"),
    *("npm-run-all", "run-s", "run-p", "turbo", "lerna", "nx"),
}
# With one of these, a package manager runs the scripts of a workspace's other packages.
_IN_OTHER_PACKAGES = re.compile(
    r"(--)?workspaces?(=.*)? | --(filter|recursive)(=.*)? | -(ws?|r|F) | turbo | lerna | nx",
    re.VERBOSE,
)
# To these, `test` is no path.
_WITH_VERBS = {
    *_PACKAGE_MANAGERS,
    "go",
    "cargo",
    "make",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "rake",
}
_ONLY_PARSES = {"-n", "--check"}
_NAMED_LIKE_A_CHECK = re.compile(r"(?<![a-z])(checks?|verify|lint|ci|expected|runtests?)(?![a-z])")
_TOOLS_FOLDER = re.compile(r"(^|/)(scripts?|tools|\.?ci|hack)/")
_SEPARATOR = re.compile(r"(\|\||&&|[$<]\(|[|;\n()`]|(?<![<>])&(?!>)|(?<!\S)[{}](?!\S))")
_TO_FILE = re.compile(r"(?<![2-9])>+\s*(?![\s&>]|/dev/null)")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_RULE = re.compile(r"^([^\s#:=][^\n#:=]*)::?(?!=)([^\n;]*);?(.*(?:\n(?:\t.*|#.*|$))*)", re.M)

# Which of the scripts that a text runs are parts of the check, whatever their names.
Scope = Literal["all", "tools", "none"]


@dataclass
class Reach:
    """Paths start at the project's top. `read` gives a file's original text, if it has one."""

    read: Callable[[str], str | None]
    is_folder: Callable[[str], bool]
    top: str  # the project's top, as the command would spell it
    changed_folders: Sequence[str]  # Of a workspace's packages, only these need following.

    words: set[str] = field(default_factory=set)  # all of them, without their folders
    paths: set[str] = field(default_factory=set)  # whatever a word may stand for
    own: set[str] = field(default_factory=set)  # the files that are parts of the check
    scripts: set[str] = field(default_factory=set)  # the names of scripts in `package.json`
    goals: set[str] = field(default_factory=set)  # make's targets, as paths
    folders: set[str] = field(default_factory=set)  # where it starts, and those that it changes to
    _seen: set[tuple[str, str]] = field(default_factory=set)

    @property
    def builds_with_cargo(self) -> bool:
        """Whether the check runs cargo, and takes nothing out of `target` by itself."""
        return "cargo" in self.words and not any("target/" in path for path in self.paths)

    def follow(self, command: str, cwd: str) -> None:
        pending: list[tuple[str, str, Scope]] = [(command, cwd, "all")]
        self.folders.add(cwd)
        while pending:
            text, start, scope = pending.pop()
            if (text, folder := start) not in self._seen:
                self._seen.add((text, start))
                for words, is_captured in _commands(text):
                    # Each of two joined checks has a shell of its own.
                    is_new_shell = words[:2] == ["/bin/sh", "-c"]
                    folder = start if is_new_shell and text == command else folder
                    is_cd = words[2 if is_new_shell else 0 :][:1] == ["cd"]
                    if is_cd and self.is_folder(self._path(folder, words[-1])):
                        self.folders.add(folder := self._path(folder, words[-1]))
                    pending += self._visit(words, folder, "none" if is_captured else scope, cwd)

    def _visit(
        self, words: list[str], folder: str, scope: Scope, cwd: str
    ) -> Iterator[tuple[str, str, Scope]]:
        """Note one simple command, and yield the texts that it runs."""
        plain = [posixpath.basename(word) for word in words]
        paths = [self._path(folder, word) for word in words]
        self.words.update(plain)
        at = next((n for n, word in enumerate(plain) if not _LAUNCHER.fullmatch(word)), len(words))
        has_verbs = not _WITH_VERBS.isdisjoint(plain[at : at + 1])
        self.paths.update(it for it in paths if not has_verbs or "/" in it or "." in it)
        runs = [] if _ONLY_PARSES.intersection(words[:at]) else paths[at : at + 1]
        if runs and words[at - 1] == "-m":
            module = self._path(folder, words[at].replace(".", "/"))
            runs = [f"{module}.py", f"{module}/__main__.py"]
        if _TEST_RUNNERS.intersection(plain[: at + 1]) and "--doctest-modules" not in words:
            runs += paths[at:]
        # A script may name a file from its own folder or from where the check runs.
        for path in {*paths, *runs, *(self._path(cwd, word) for word in words)}:
            is_run = path in runs and (
                scope == "all" or (scope == "tools" and bool(_TOOLS_FOLDER.search(path)))
            )
            if is_run or _NAMED_LIKE_A_CHECK.search(posixpath.basename(path)):
                yield from self._script(path, cwd, is_run=is_run)
            elif path in runs and names.is_test(path):
                yield from self._script(path, cwd, is_run=True)
        folders = [folder, *filter(self.is_folder, paths)]
        if _PACKAGE_MANAGERS.intersection(plain[: at + 1]) or "--run" in words:
            named = {"test" if word in ("t", "tst") else word for word in words}
            self.scripts |= {when + name for name in named for when in ("", "pre", "post")}
            members = self.changed_folders if any(map(_IN_OTHER_PACKAGES.fullmatch, words)) else ()
            for it in (*folders, *members):
                yield from self._package_scripts(it)
        if plain[at : at + 1] in (["make"], ["gmake"]):
            self.words.add("make")
            for it in folders:
                yield from self._recipes(it, words[at + 1 :])

    def _script(self, path: str, cwd: str, *, is_run: bool) -> Iterator[tuple[str, str, Scope]]:
        if (text := self.read(path)) is None:
            return
        is_shell = bool(path.endswith((".sh", ".bash")) or re.match(r"#!.*sh\b", text))
        if is_run or is_shell or text.startswith("#!") or "expected" in path:
            self.own.add(path)
        if is_shell:
            scope: Scope = "none" if names.is_test(path) else "tools"
            yield from ((text, folder, scope) for folder in ("", cwd, posixpath.dirname(path)))

    def _package_scripts(self, folder: str) -> Iterator[tuple[str, str, Scope]]:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            text = self.read(posixpath.join(folder, "package.json")) or ""
            for name, script in json.loads(text)["scripts"].items():
                if names.matches(self.scripts, name):  # `run-s 'test:*'` names several.
                    self.scripts.add(name)
                    yield str(script), folder, "all"

    def _recipes(self, folder: str, arguments: list[str]) -> Iterator[tuple[str, str, Scope]]:
        named = [it for flag, it in pairwise(arguments) if flag == "-f"]
        files = [self._path(folder, name) for name in named or MAKEFILES]
        self.own.update(files if named else ())
        text = next(filter(None, map(self.read, files)), "").replace("\\\n", " ")
        rules: dict[str, list[tuple[str, str]]] = {}
        for targets, needs, recipe in _RULE.findall(text):
            for target in targets.split():
                rules.setdefault(target, []).append((needs, recipe))
        first = [it for it in rules if not it.startswith(".")][:1]
        pending = [it for it in arguments if it in rules] or first
        while pending:
            if (goal := self._path(folder, target := pending.pop())) not in self.goals:
                self.goals.add(goal)
                for needs, recipe in rules[target]:
                    pending += [it for it in needs.split() if it in rules]
                    yield re.sub(r"(?m)^\s*[-@+]+", "", recipe), folder, "all"

    def _path(self, folder: str, word: str) -> str:
        word = word.partition("::")[0]
        if f"{word}/".startswith(f"{self.top}/"):
            folder, word = "", word.removeprefix(self.top)
        path = posixpath.normpath(posixpath.join(folder, re.sub(r"^(\$\w+)?/", "", word)))
        return "" if path == "." else path


def _commands(text: str) -> Iterator[tuple[list[str], bool]]:
    """The words of each simple command, and whether something looks at what it prints."""
    text = re.sub(r"(?m)(^|\s)#.*|\\\n", " ", text)
    text = re.sub(r"\$[({](\w+)[)}]", r"$\1", text).replace("$MAKE", "make")
    parts = ["", *_SEPARATOR.split(text), "", ""]
    for at in range(1, len(parts) - 2, 2):
        before, command, after, reader = parts[at - 1 : at + 3]
        is_piped = after == "|" and not re.match(r"\s*(tee|tail|head|cat)\b", reader)
        is_captured = is_piped or before in ("$(", "<(", "`") or bool(_TO_FILE.search(command))
        if words := re.findall(r"""[^\s'"<>]+""", command):
            yield words, is_captured
