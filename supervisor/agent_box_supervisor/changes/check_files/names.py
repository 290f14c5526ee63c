"""What a file's path says about it: a test, a runner's settings, or a part of the build."""

import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

_IN_TEST_FOLDER = re.compile(
    r"""(^|/)(
      [Tt]ests? | [Tt]est(suite|cases|data|_data|_fixtures) | (unit|integration|e2e)[-_]?tests?
    | __(tests|mocks|snapshots|fixtures)__ | e2e | cypress | step_definitions | src/\w+Test
    )(/|$)""",
    re.VERBOSE,
)
# In these languages a folder named `spec` is a package, and not a suite.
_IN_SPEC_FOLDER = re.compile(r"(^|/)specs?/(?!.*\.(go|py|rs|java)$)")
_TEST_NAME = re.compile(
    r"""(^|/)(
      tests?([-_][^/]*)?\.\w+ | [^/]*[-_.](tests?|unittest)\.\w+
    | [^/]*[-_.](spec|cy|test-d)\.([cm]?[jt]sx?|rb|sh) | [^/]*\.(bats|feature)
    | (Test[A-Z][^/]*|[^/]*(Tests?|IT|Spec))\.(java|kt|groovy|scala)
    )$""",
    re.VERBOSE,
)
_ONLY_NAMED_LIKE_ONE = re.compile(
    r"src/main/|^\.github/workflows/|^docs?/.*\.(md|rst)$|requirements[^/]*(/[^/]*)?\.(txt|in)$"
)
_RECORDING = re.compile(r"\.(snap|snapshot|ambr|golden|expected|approved\.\w+)$")
# A runner obeys these unasked.
_SETTINGS = re.compile(
    r"""(^|/)(
      conftest\.py | \.?pytest\.(ini|toml) | \.coveragerc
    | (jest|vitest|playwright|cypress|karma|ava|wdio)\.(conf|config|setup|workspace)[\w.]*
    | setupTests\.\w+ | \.(mocha|nyc|c8|tap)rc[\w.]* | bunfig\.toml
    | testng\.xml | junit-platform\.properties | \.rspec(-local)? | \.simplecov
    )$""",
    re.VERBOSE,
)
# These can put another program in the runner's place, as a `pytest.py` does for `python -m pytest`.
_REPLACES_RUNNER = re.compile(
    r"""(^|/)(
      __pycache__/.* | (site|user)customize\.py | site-packages/[^/]*\.pth
    | \.cargo/config(\.toml)? | \.config/nextest\.toml | \.mvn/(maven|jvm)\.config
    )$ | ^(_?pytest|unittest|doctest|mypy|ruff|flake8|pylint|tox|nox)(/__(init|main)__)?\.py$""",
    re.VERBOSE,
)
# These belong to a check only if it runs the program.
_SETTINGS_OF = {
    "eslint": r"\.eslint(rc[\w.]*|ignore)|eslint\.config\.\w+",
    "prettier": r"\.prettier(rc[\w.]*|ignore)|prettier\.config\.\w+",
    "biome": r"biome\.jsonc?",
    "tsc": r"tsconfig[\w.]*\.json",
    "vitest": r"vite\.config\.\w+",
    "nox": r"noxfile\.py",
    "ruff": r"\.?ruff\.toml",
    "mypy": r"\.?mypy\.ini",
    "pyright": r"pyrightconfig\.json",
    "flake8": r"\.flake8",
    "pylint": r"\.?pylintrc",
    "pre-commit": r"\.pre-commit-config\.ya?ml",
    "golangci-lint": r"\.golangci\.\w+",
    "clippy": r"\.?clippy\.toml",
    "rubocop": r"\.rubocop[\w.]*\.yml",
    "rake": r"[Rr]akefile(\.rb)?|.*\.rake",
    "shellcheck": r"\.shellcheckrc",
    "just": r"\.?[Jj]ustfile",
    "task": r"[Tt]askfile\.ya?ml",
}
_BUILD_FILES_OF = {
    "make": r"(GNU)?[Mm]akefile(\.\w+)?|.*\.mk",
    "cmake": r"CMakeLists\.txt|.*\.cmake",
    "ctest": r"CMakeLists\.txt|.*\.cmake",
    "meson": r"meson\.build",
}
# With one of these, a new test file can end or narrow the whole run, or replace what others test.
_REACHES_OTHER_TESTS = re.compile(
    rb"""func\ (TestMain|init)\( | \b(os\._exit|os\.Exit|(pytest|process|System)\.exit|exit!)
    | \bpytest_\w+\s*[(=] | collect_ignore | autouse | sys\.(modules|path) | \bload_tests\b
    | \.only\b | \bf(it|describe|context)\b | \bfocus\b | \bat_?exit\b | RSpec\.configure
    | ^[\w.]+\.\w+\s*=[^=] | ^(setattr|exit)\b | ^\S.*\.start\(\) | ^var\ _\ =""",
    re.VERBOSE | re.MULTILINE,
)
_TEST_CODE = re.compile(r"(^|/)(tests?|spec|__tests__)/(.*/)?[^/]*\.(sh|rs|[cm]?[jt]sx?)$")


def is_test(path: str) -> bool:
    """Whether it is a test, or something that tests use: a helper, a fixture or a recording."""
    if _ONLY_NAMED_LIKE_ONE.search(path):
        return False
    return any(it.search(path) for it in (_IN_TEST_FOLDER, _IN_SPEC_FOLDER, _TEST_NAME, _RECORDING))


def is_test_case(path: str) -> bool:
    """Whether it is a file of tests, which a runner finds and no other file needs."""
    return "__mocks__/" not in path and bool(_TEST_NAME.search(path) or _TEST_CODE.search(path))


def reaches_other_tests(content: bytes) -> bool:
    return bool(_REACHES_OTHER_TESTS.search(content))


def replaces_runner(path: str) -> bool:
    return bool(_REPLACES_RUNNER.search(path))


def is_settings(path: str, programs: Collection[str]) -> bool:
    is_obeyed = replaces_runner(path) or bool(_SETTINGS.search(path))
    return is_obeyed or _belongs_to(_SETTINGS_OF, path, programs)


def is_build_file(path: str, programs: Collection[str]) -> bool:
    return _belongs_to(_BUILD_FILES_OF, path, programs)


def matches(patterns: Iterable[str], path: str) -> bool:
    """As in `.gitignore`: a pattern with no slash inside fits at any depth, and a folder fits."""
    names = path.split("/")
    for pattern in patterns:
        parts = pattern.strip("/").split("/")
        if _starts_with(names, parts if "/" in pattern.rstrip("/") else ["**", *parts]):
            return True
    return False


def _starts_with(names: list[str], parts: list[str]) -> bool:
    reached = {0}  # how many of the names the parts so far can have taken
    for part in parts:
        if part == "**" and reached:
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
    return bool(reached)


def _belongs_to(table: dict[str, str], path: str, programs: Collection[str]) -> bool:
    name = path.rpartition("/")[2]
    return any(re.fullmatch(table[it], name) for it in table if it in programs)
