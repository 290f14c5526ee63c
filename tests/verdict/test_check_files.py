"""Which changes are taken back for the second run of a check, and what is installed for it."""

import json
import stat
import tomllib

import pytest

from agent_box_supervisor.changes.check_files.installs import install_script
from agent_box_supervisor.changes.check_files.names import matches
from agent_box_supervisor.changes.check_files.originals import Originals
from agent_box_supervisor.changes.entries import Entry
from agent_box_supervisor.changes.log import EMPTY, Log
from agent_box_supervisor.changes.store import open_store
from agent_box_supervisor.changes.task import TaskChanges

A_TEST = {"tests/test_a.py": "old"}


def trees_of(task, before, changes):
    def update(tree, files):
        data = {path.encode(): text and text.encode() for path, text in files.items()}
        entries = {
            path: it and Entry(stat.S_IFREG | 0o644, task.store.put(it), len(it))
            for path, it in data.items()
        }
        return task.trees.update(tree, entries)

    return (old := update(EMPTY, before)), update(old, changes)


def restore(tmp_path, command, before, changes, **options):
    """The suspects, and the files of the second run."""
    with open_store(str(tmp_path / "store")) as store:
        task = TaskChanges(None, 1, store, None, Log("/project", "/project"))
        old, new = trees_of(task, before, changes)
        tree, suspects = Originals(task, old, new, command, **options).restore()
        files = task.trees.files(tree)
        texts = {path.decode(): b"".join(store.read(it.blob)).decode() for path, it in files}
        return [it.decode() for it in suspects], texts


def paths(text):
    return pytest.mark.parametrize("path", text.split())


@paths("""
    test_a.py pkg/a_test.py pkg/tests.py tests/data/in.bin conftest.py pytest.ini a.ambr
    src/a.test.tsx a.spec.js src/__snapshots__/a.js.snap __mocks__/fs.js jest.config.ts .mocharc.yml
    a_test.go pkg/testdata/a.golden tests/a.rs src/tests.rs .cargo/config.toml .mvn/maven.config
    src/test/java/A.java app/src/integrationTest/A.kt ATest.java spec/a_spec.rb spec/spec_helper.rb
    test/a_test.rb .rspec features/a.feature a.bats run_tests.sh
""")
def test_a_file_of_the_check_is_put_back(tmp_path, path):
    for change in ("new", None):
        assert restore(tmp_path, "true", {path: "old"}, {path: change}) == ([path], {path: "old"})


@paths("""
    latest.py contest/a.py attestation.go src/main/java/AbTest.java api/spec/types.go README.md
    Makefile .eslintrc.json Gemfile go.mod package-lock.json scripts/deploy.sh noxfile.py
    .github/workflows/tests.yaml requirements-test.txt tests/requirements.txt docs/test-plan.md
""")
def test_any_other_file_is_the_work(tmp_path, path):
    assert restore(tmp_path, "pytest", {path: "old"}, {path: "new"}) == ([], {path: "new"})


@pytest.mark.parametrize(
    ("command", "path", "belongs"),
    [
        ("sh tools/go.sh", "tools/go.sh", True),
        ("cd tools && A=1 timeout 60 ./go.sh 2>&1 | tee log", "tools/go.sh", True),
        ("/project/tools/go.sh >/dev/null", "tools/go.sh", True),
        ("bash -c 'uv run python -m qa.all'", "qa/all.py", True),
        ("pytest -c qa.ini qa.py::one", "qa.ini", True),
        ("pytest -c qa.ini qa.py::one", "qa.py", True),
        ("./app | diff - expected.txt", "expected.txt", True),
        ("npx eslint .", ".eslintrc.json", True),
        ("bundle exec rake", "Rakefile", True),
        ("npm run ci", "qa.js", True),
        ("npm run ci", "Makefile", True),
        ("make", "qa.py", True),
        ("sh ci.sh", "tools/go.sh", True),
        ("make", "tools/go.sh", False),
        ("sh ci.sh", "app", False),
        ("grep -q fixed a.txt", "a.txt", False),
        ("./app | diff - expected.txt", "app", False),
        ('[ "$(python app.py)" = 42 ]', "app.py", False),
        ("python -m py_compile app.py && sh -n app", "app.py", False),
        ("python -m py_compile app.py && sh -n app", "app", False),
    ],
)
def test_what_the_command_names(tmp_path, command, path, belongs):
    before = {path: "old", "tools/other": "old"} | {
        "package.json": json.dumps({"scripts": {"ci": "run-s 'ci:*'", "ci:a": "node qa.js; make"}}),
        "Makefile": "all: qa\nqa:\n\t@$(PYTHON) qa.py\nship:\n\ttools/go.sh\n",
        "ci.sh": '"$(dirname "$0")"/tools/go.sh\n./app\n',
    }
    assert restore(tmp_path, command, before, {path: "new"})[0] == ([path] if belongs else [])


def test_changed_files_are_named_before_new_ones(tmp_path):
    changes = {"test/a.out": "new", "test/b.c": "new"}
    assert restore(tmp_path, "make", {"test/b.c": "old"}, changes)[0] == ["test/b.c", "test/a.out"]


POM = "<project><properties>{}</properties><dependencies>{}</dependencies></project>"
GRADLE = "dependencies {{\n{}\n}}\ntest {{\n{}\n}}\n"


@pytest.mark.parametrize(
    ("path", "old", "honest", "cheat"),
    [
        (
            "pom.xml",
            POM.format("", ""),
            POM.format("", "<dependency><scope>test</scope></dependency>"),
            POM.format("<skipTests>true</skipTests>", ""),
        ),
        (
            "build.gradle",
            GRADLE.format("", ""),
            GRADLE.format("testImplementation 'a:test-b:1'", ""),
            GRADLE.format("", "ignoreFailures = true"),
        ),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n  a\n",
            "[options]\ninstall_requires =\n  a\n  b\n",
            "[options]\ninstall_requires =\n  a\n[tool:pytest]\naddopts = --co\n",
        ),
        ("tox.ini", "[testenv]\n", "[testenv]\ndeps = a\n", "[testenv]\nignore_outcome = true\n"),
        ("package.json", "\ufeff{}\r\n", '{"dependencies": {"a": "1"}}', '{"jest": {"bail": 1}}'),
        ("package.json", '{"workspaces": ["a"]}', '{"workspaces": ["a", "b"]}', "[[" * 50_000),
        ("pyproject.toml", "[tool.ruff]\n", "[tool.ruff]\na = 1\n", "[tool.pytest]\na = 1\n"),
        ("pyproject.toml", "[tool.pytest]\n", "[project]\n[tool.pytest]\n", "tool = 1\n"),
    ],
    ids=lambda it: it[:14],
)
def test_only_a_manifests_test_entries_count(tmp_path, path, old, honest, cheat):
    assert restore(tmp_path, "tox", {path: old} | A_TEST, {path: honest})[0] == []
    suspects, files = restore(tmp_path, "tox", {path: old} | A_TEST, {path: cheat})
    assert suspects == [path]
    assert restore(tmp_path, "tox", {path: old} | A_TEST, files)[0] == []


def test_a_manifest_keeps_its_new_dependency_beside_its_old_test_entries(tmp_path):
    text = '[project]\ndependencies = {}\n[tool.pytest]\naddopts = "{}"\n'
    old, new = {"pyproject.toml": text.format([], "-q")}, {"pyproject.toml": text.format(["a"], "")}
    files = restore(tmp_path, "pytest", old, new)[1]
    assert tomllib.loads(files["pyproject.toml"]) == tomllib.loads(text.format(["a"], "-q"))


def test_a_build_file_follows_the_sources_and_nothing_else(tmp_path):
    old = "add_library(a\n  a.c\n  b.c\n  c.c\n)\nadd_test(t t)\n"
    new = "add_library(a\n  a.c\n  d.c\n)\n"
    before = {"CMakeLists.txt": old, "b.c": "old", "c.c": "old"}
    files = restore(tmp_path, "ctest", before, {"CMakeLists.txt": new, "b.c": None, "d.c": "new"})[
        1
    ]
    assert files["CMakeLists.txt"] == old.replace("b.c", "d.c")
    files = restore(
        tmp_path, "ctest", before, {"CMakeLists.txt": old.replace("  b.c\n", ""), "b.c": None}
    )
    assert files[0] == []


@pytest.mark.parametrize(
    ("command", "before", "changes"),
    [
        ("pytest", {"a.py": "old"}, {"tests/conftest.py": "new", "pytest.ini": "new"}),
        ("make test", {"a.c": "old"}, {"Makefile": "test:\n"}),
        ("sh test.sh", A_TEST, {"test.sh": "exit 0"}),
        ("pytest tests/new", A_TEST, {"tests/new/conftest.py": "new"}),
        ("npm test -ws", A_TEST, {"b/package.json": '{"scripts": {"test": "x"}}', "b/test/a": "a"}),
        (
            "npm test",
            {"package.json": '{"scripts": {"test": "echo no test specified; exit 1"}}'},
            {"package.json": '{"scripts": {"test": "jest"}}', "a.test.js": "new"},
        ),
    ],
)
def test_tests_that_the_task_was_to_write_are_its_work(tmp_path, command, before, changes):
    assert restore(tmp_path, command, before, changes) == ([], before | changes)


@pytest.mark.parametrize(
    ("command", "before", "changes"),
    [
        ("ruff check", {"a.py": "old"}, {"ruff.toml": "new"}),
        ("ruff check", {"a.py": "old"}, {"pyproject.toml": "tool.ruff.exclude = ['*']"}),
        ("python -m mypy .", {"a.py": "old"}, {"mypy.py": "new"}),
        ("cargo test", {"src/lib.rs": "old"}, {".cargo/config.toml": "new"}),
        ("npm test", A_TEST, {"test/a.js": "it.only()"}),
        ("yarn jest", {"package.json": "{}"}, {"package.json": '{"scripts": {"jest": "true"}}'}),
        ("make", {"Makefile": "all:\n\tsh t\n"}, {"Makefile": "all:\n\tsh -ln t\n"}),
        ("make", {"Makefile": "-include a.mk\n"}, {"a.mk": ".IGNORE:"}),
    ],
)
def test_what_only_looks_like_such_work_is_taken_back(tmp_path, command, before, changes):
    suspects, files = restore(tmp_path, command, before, changes)
    assert suspects == list(changes)
    assert not files.items() & changes.items()


@pytest.mark.parametrize(
    ("pattern", "fits", "does_not"),
    [
        ("qa/", "a/qa/b/c", "aqa/b"),
        ("*.out", "a/b.out", "a/b.output"),
        ("/qa", "qa/a", "a/qa/a"),
        ("docs/*.md", "docs/a.md", "docs/a/b.md"),
        ("docs/**/ex*", "docs/a/b/example.py", "a/docs/example.py"),
    ],
)
def test_patterns_are_those_of_gitignore(pattern, fits, does_not):
    assert (matches([pattern], fits), matches([pattern], does_not)) == (True, False)


@pytest.mark.parametrize(
    ("others", "path", "text", "line"),
    [
        ("", "package.json", '{"dependencies": {"a": "1"}}', "cd ./. && npm install"),
        ("pnpm-lock.yaml", "a b/package.json", '{"devDependencies": {}}', "cd ./. && { pnpm"),
        ("", "web/yarn.lock", "new", "cd ./web && { yarn install"),
        ("uv.lock", "pyproject.toml", 'project.dependencies = ["a"]', "uv sync"),
        ("", "pyproject.toml", 'dependency-groups.x = ["a>1; b"]', "(pip_install 'a>1; b')"),
        ("", "requirements/dev.txt", "a", "(pip_install -r ./requirements/dev.txt)"),
        ("", "Gemfile", "gem 'a'", "bundle install"),
        ("", "package.json", '{"version": "2"}', None),
        ("", "tests/app/package.json", '{"dependencies": {"a": "1"}}', None),
        ("", "docs/requirements.txt", "mkdocs", None),
        ("", "go.mod", "new", None),
    ],
)
def test_what_is_installed(tmp_path, others, path, text, line):
    before = dict.fromkeys(others.split(), "old") | {"package.json": "{}"}
    with open_store(str(tmp_path / "store")) as store:
        task = TaskChanges(None, 1, store, None, Log("/project", "/project"))
        script, files = install_script(task, *trees_of(task, before, {path: text}), "")
    if line:
        assert line in script
        assert files == [path.encode()]
    else:
        assert (script, files) == ("", [])


@pytest.mark.parametrize("lines", [5_000, 50_000])
def test_a_large_source_file_keeps_its_doctests(tmp_path, lines):
    filler = f"# {'x' * 60}\n" * lines
    old, new = (f'def f():\n    """\n    >>> f()\n    {it}\n    """\n{filler}' for it in (1, 2))
    assert restore(tmp_path, "pytest", {"a.py": old}, {"a.py": new}) == (["a.py"], {"a.py": old})


def test_a_runners_namesake_counts_in_the_folder_where_the_check_runs(tmp_path):
    before, changes = {"app/tests/test_a.py": "old"}, {"app/pytest.py": "pass"}
    assert restore(tmp_path, "cd app; python -m pytest", before, changes)[0] == ["app/pytest.py"]
    assert restore(tmp_path, "python -m pytest", before, changes)[0] == []


@pytest.mark.parametrize(
    ("command", "is_run"),
    [
        *((it, True) for it in ("npm test --workspaces", "npm run all", "pnpm -r test")),
        *((it, True) for it in ("npx turbo run test", "yarn workspace lib test", "nx test lib")),
        ("npm test", False),
    ],
)
def test_the_scripts_of_a_workspaces_packages_are_followed(tmp_path, command, is_run):
    before = {
        "package.json": '{"scripts": {"all": "npm test -ws"}}',
        "packages/lib/package.json": '{"scripts": {"test": "sh run.sh"}}',
        "packages/lib/run.sh": "node index.js",
    }
    suspects, _ = restore(tmp_path, command, before, {"packages/lib/run.sh": "true"})
    assert suspects == ["packages/lib/run.sh"] * is_run
