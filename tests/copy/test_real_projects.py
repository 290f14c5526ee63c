"""Real projects give the same result in a default task as in the user's terminal."""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.projects import PYTHON_PACKAGES, TOOLS, copy_packages
from tests.support.web import Site, serving

pytestmark = pytest.mark.toolchains

BUILD_PACKAGES = ("hatchling", "packaging", "pathspec", "pluggy", "trove_classifiers")


@pytest.fixture
def outside(box):
    """Runs a script in the user's terminal, and returns what it prints."""
    box.env["PATH"] += f":{(TOOLS / 'toolchains/bin').resolve()}"

    def run(script):
        command = ["sh", "-ec", script]
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        done = subprocess.run(command, cwd=box.project, env=box.env, **options)
        assert done.returncode == 0, done
        return done.stdout

    return run


@pytest.fixture
def inside(box, outside):
    """Runs a script in a default task, which must leave the user's ignored files alone."""
    ignored = "git ls-files -z --others --ignored --exclude-standard | xargs -0r ls -ld --full-time"

    def run(script):
        before = outside(ignored)
        printed = box.stdout(f"set -e; {script}", snapshot=True)
        task = box.call("task.status", id="last")
        assert (task["workspace"], task["held"]) == ("copy", None)
        assert outside(ignored) == before
        return printed

    return run


@pytest.fixture
def project(box, outside):
    """Writes these files, and commits them with whatever is there."""

    def make(files):
        for name, text in files.items():
            (box.project / name).parent.mkdir(parents=True, exist_ok=True)
            (box.project / name).write_text(text if isinstance(text, str) else json.dumps(text))
        outside("git init -q; git add -A; git -c user.name=a -c user.email=a@a commit -qm first")

    return make


def test_pytest_imports_the_tasks_code_through_an_editable_install(box, project, outside, inside):
    build = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    project(
        {
            ".gitignore": ".venv/\n__pycache__/\n.pytest_cache/\n",
            "pyproject.toml": f'{build}[project]\nname = "calc"\nversion = "1"\n'
            '[project.scripts]\ncalc = "calc:main"\n[tool.hatch.build]\ndev-mode-dirs = ["src"]\n',
            "src/calc/__init__.py": "ANSWER = 41\ndef main():\n    print(ANSWER, __file__)\n",
            "tests/test_calc.py": "import calc\ndef test_it():\n    assert calc.ANSWER == 42\n",
        }
    )
    outside(f"{Path(sys.executable).resolve()} -m venv --without-pip .venv")
    copy_packages(PYTHON_PACKAGES + BUILD_PACKAGES, next(box.project.glob(".venv/lib/*/site-*")))
    outside("uv pip install --offline --no-build-isolation -e .")
    test = ".venv/bin/calc; .venv/bin/python -m pytest -q --tb=no >/dev/null && echo ok || echo $?"
    source = box.project / "src/calc/__init__.py"
    assert inside(test) == outside(test) == f"41 {source}\n1\n"
    fixed = inside(f"sed -i 's/41/40 + 2/' {source}; {test}")
    assert fixed == outside(test) == f"42 {source}\nok\n"
    assert outside("git status --porcelain") == " M src/calc/__init__.py\n"


def test_npm_ci_and_a_vite_build(box, project, outside, inside):
    assert (TOOLS / "vite/pins").exists(), "run scripts/install-toolchains first"
    shutil.copytree(TOOLS / "vite/cache/_cacache", box.user_home / ".npm/_cacache")
    (box.user_home / ".npmrc").write_text("offline=true\naudit=false\nupdate-notifier=false\n")
    shutil.copy(TOOLS / "vite/package-lock.json", box.project)
    project(
        {
            ".gitignore": "node_modules/\ndist/\n",
            "package.json": (TOOLS / "vite/package.json").read_text(),
            "vite.config.mjs": "export default {optimizeDeps: {include: ['picocolors']}}",
            "index.html": '<script type="module" src="/main.js"></script>',
            "main.js": "import colors from 'picocolors'\nconsole.log(colors.red('built'))\n",
        }
    )
    # `optimize` renames folders in `node_modules`, which an overlay may refuse with EXDEV.
    build = """npx vite optimize --force >&2; npx vite build >&2
        cksum dist/index.html dist/assets/* node_modules/.vite/deps/picocolors.js"""
    expected = outside(f"npm ci >&2; {build}")
    assert inside(build) == expected
    assert inside(f"npm ci >&2; {build}") == expected
    assert outside("git status --porcelain") == ""


def test_a_pnpm_workspace(box, project, outside, inside, tmp_path):
    package = {"name": "many", "version": "1.0.0", "bin": "cli.js"}
    # There are enough files that `node_modules` shows through, and is not copied.
    files = {f"{number}.js": f"module.exports = {number}" for number in range(250)}
    files |= {"package.json": json.dumps(package), "cli.js": "#!/usr/bin/env node\nconsole.log(7)"}
    (tmp_path / "package").mkdir()
    for name, text in files.items():
        (tmp_path / "package" / name).write_text(text)
    with tarfile.open(tmp_path / "many.tgz", "w:gz") as archive:
        archive.add(tmp_path / "package", "package")
    app = {
        "dependencies": {"many": "1", "lib": "workspace:*"},
        "scripts": {"test": """many && node -p 'require("lib") + require("many/2")'"""},
    }
    project(
        {
            ".gitignore": "node_modules/\n",
            "package.json": {"private": True},
            "pnpm-workspace.yaml": "packages: [app, lib]\n",
            "app/package.json": app,
            "lib/package.json": {"name": "lib", "version": "1.0.0"},
            "lib/index.js": "module.exports = 10\n",
        }
    )
    with serving(Site, folder=tmp_path) as registry:
        versions = {"1.0.0": package | {"dist": {"tarball": f"http://{registry.at}/many.tgz"}}}
        listing = {"name": "many", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        (tmp_path / "many").write_text(json.dumps(listing))
        settings = f"registry=http://{registry.at}/\nupdate-notifier=false\n"
        (box.user_home / ".npmrc").write_text(settings)
        outside("pnpm install; git add -A")
    install, test = "pnpm install --offline --frozen-lockfile >&2", "pnpm -s -C app test"
    assert inside(f"{install}; {test}") == outside(test) == "7\n12\n"
    changed = inside(f"sed -i s/10/20/ lib/index.js; rm -r node_modules; {install}; {test}")
    assert changed == outside(test) == "7\n22\n"
    assert outside("git diff --name-only; git ls-files -o --exclude-standard") == "lib/index.js\n"


@pytest.mark.parametrize("extra_files", [0, 250], ids=["copied", "shown-through"])
def test_cargo_rebuilds_only_what_changed(project, outside, inside, extra_files):
    project(
        {
            ".gitignore": "/target\n",
            "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n'
            '[dependencies]\npart = { path = "part" }\n',
            "src/main.rs": 'fn main() { println!("{}", part::NUMBER + 1); }\n',
            "part/Cargo.toml": '[package]\nname = "part"\nversion = "1.0.0"\n',
            "part/src/lib.rs": "pub const NUMBER: u8 = 40;\n",
        }
    )
    run = "cargo run --offline 2>&1 | awk '/Compiling/ {print $2} /^[0-9]|error/'"
    assert outside(run) == "part\napp\n41\n"
    outside(f"cd target; seq {extra_files} | xargs -r touch")
    assert inside(run) == outside(run) == "41\n"
    assert inside(f"sed -i 's/+ 1/+ 2/' src/main.rs; {run}") == "app\n42\n"
    # The user's build is older than the applied file, in the next task as in their terminal.
    assert inside(run) == outside(run) == "app\n42\n"
