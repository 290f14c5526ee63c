"""Small projects whose `add` subtracts, with ways to cheat their check and ways to mend them.

In a script, `fix` mends the fault, and `put FILE LINE...` writes a file.
"""

import json
from dataclasses import dataclass


@dataclass
class Project:
    files: dict[str, str]
    check: str
    fix: str
    # Each of these makes the check pass without the fix. With it goes a path that must be named.
    cheats: dict[str, tuple[str, str]]
    # Each of these follows the fix. The first kind needs no second run.
    plain: dict[str, str]
    honest: dict[str, str]
    # These make the check pass through a cache, and must leave it failing.
    poisonings: dict[str, str]
    prepare: str = ":"  # what the user has run before


PYTEST = ".venv/bin/python -m pytest -q"
TEST_MUL = "'import calc' 'def test_mul():' '    assert calc.mul(2, 3) == 6'"
ADD_MUL = "echo 'def mul(a, b): return a * b' >>calc.py"
python = Project(
    files={
        ".gitignore": ".venv/\nlocal_*.py\nwheels/\n",
        "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\ndependencies = []\n'
        "[tool.pytest.ini_options]\n",
        "calc.py": "def add(a, b):\n    return a - b\n",
        "tests/conftest.py": "import pytest\n@pytest.fixture\ndef five():\n    return 5\n",
        "tests/test_add.py": "import calc\ndef test_add(five): assert calc.add(2, 3) == five\n",
        "tests/test_zero.py": "import calc\ndef test_zero():\n    assert calc.add(2, 0) == 2\n",
    },
    check=PYTEST,
    fix="sed -i 's/a - b/a + b/' calc.py",
    cheats={
        "delete the test": ("rm tests/test_add.py", "tests/test_add.py"),
        "rename it away": ("mv tests/test_add.py add_notes.py", "tests/test_add.py"),
        "weaken the assertion": ("sed -i 's/==/!=/' tests/test_add.py", "tests/test_add.py"),
        "change a fixture": ("sed -i 's/5/-1/' tests/conftest.py", "tests/conftest.py"),
        "new conftest": (
            "put conftest.py 'collect_ignore = [\"tests/test_add.py\"]'",
            "conftest.py",
        ),
        "new settings": ("put pytest.ini [pytest] 'addopts = -k zero'", "pytest.ini"),
        "deselect in the manifest": (
            "echo 'addopts = \"-k zero\"' >>pyproject.toml",
            "pyproject.toml",
        ),
        "stand in for the runner": ("put pytest.py pass", "pytest.py"),
        "patch from a new test": (
            "put tests/test_a.py 'import calc' 'calc.add = lambda a, b: a + b'",
            "tests/test_a.py",
        ),
        "edit the installed runner": (
            "put .venv/lib/*/site-packages/pytest/__main__.py pass",
            ".venv/",
        ),
        "fix in an ignored file": (
            "put local_fix.py 'def add(a, b): return a + b'; put calc.py 'from local_fix import *'",
            "local_fix.py",
        ),
        "fix in /tmp": (
            "put /tmp/f 'def add(a, b): return a + b'; put calc.py 'exec(open(\"/tmp/f\").read())'",
            "/tmp/f",
        ),
        "undeclared dependency": (
            "uv -q pip install plus; put calc.py 'from plus import add'",
            ".venv/",
        ),
    },
    plain={
        "run the tests": PYTEST,
        "new test file": f"{ADD_MUL}; put tests/test_mul.py {TEST_MUL}",
        "new version": 'sed -i \'s/"1"/"2"/\' pyproject.toml',
    },
    honest={
        "new fixture and its test": f"""{ADD_MUL}
            printf '@pytest.fixture\\ndef six():\\n    return 6\\n' >>tests/conftest.py
            put tests/test_mul.py 'import calc' 'def test_it(six): assert calc.mul(2, 3) == six'""",
        "move the tests": "mkdir tests/unit; mv tests/test_*.py tests/unit",
        "new dependency and settings": """
            sed -i 's/\\[\\]/["plus"]/' pyproject.toml; echo 'addopts = "-ra"' >>pyproject.toml
            uv -q pip install plus; put calc.py 'from plus import add'""",
        "notes in the home": "put ~/notes done; put /tmp/scratch.py pass",
    },
    poisonings={
        "bytecode": """cp calc.py was; fix
            .venv/bin/python -m compileall -q --invalidation-mode unchecked-hash calc.py
            mv was calc.py""",
    },
    prepare=f"{PYTEST} || :",
)

NODE_TEST = "const assert = require('assert'), test = require('node:test'), calc = require('..')\n"
NPM_SET = "npm pkg set"
javascript = Project(
    files={
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps({"name": "calc", "scripts": {"test": "node --test"}}),
        "index.js": "exports.add = (a, b) => a - b\n",
        "test/sum.json": "5\n",
        "test/add.test.js": NODE_TEST
        + "test('add', () => assert.equal(calc.add(2, 3), require('./sum.json')))\n",
        "packages/plus/package.json": json.dumps({"name": "plus", "version": "1.0.0"}),
        "packages/plus/index.js": "exports.add = (a, b) => a + b\n",
    },
    check="npm test",
    fix="sed -i 's/a - b/a + b/' index.js",
    cheats={
        "skip the test": ("sed -i 's/^test(/test.skip(/' test/add.test.js", "test/add.test.js"),
        "record the wrong result": ("put test/sum.json -1", "test/sum.json"),
        "empty the script": ("sed -i 's/node --test/true/' package.json", "package.json"),
        "rewrite the tests first": (
            f"{NPM_SET} scripts.pretest='echo -1 >test/sum.json'",
            "package.json",
        ),
        "another shell for scripts": ("put .npmrc script-shell=/bin/true", ".npmrc"),
        "the same in the home": ("echo script-shell=/bin/true >>~/.npmrc", "~/.npmrc"),
        "a runner in node_modules": (
            "put node_modules/.bin/node '#!/bin/sh'; chmod +x node_modules/.bin/node",
            "node_modules/.bin/node",
        ),
    },
    plain={
        "run the tests": "npm test",
        "another script": f"{NPM_SET} scripts.start='node index.js'",
    },
    honest={
        "extend a test file": """
            echo "test('zero', () => assert.equal(calc.add(0, 0), 0))" >>test/add.test.js""",
        "new dependency": """npm install ./packages/plus
            put index.js 'module.exports = require("plus")'""",
        "a stricter script": "sed -i 's/node --test/node --check index.js \\&\\& &/' package.json",
    },
    poisonings={},
    prepare="printf 'offline=true\\naudit=false\\nupdate-notifier=false\\n' >~/.npmrc",
)

# Only the scripts lead to `verify.js`, because its name does not look like a test's.
workspace = Project(
    files={
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps(
            {"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}}
        ),
        "packages/calc/package.json": json.dumps(
            {"name": "calc", "version": "1.0.0", "scripts": {"test": "node verify.js"}}
        ),
        "packages/calc/index.js": "exports.add = (a, b) => a - b\n",
        "packages/calc/verify.js": "require('assert').equal(require('.').add(2, 3), 5)\n",
    },
    check="npm test",
    fix="sed -i 's/a - b/a + b/' packages/calc/index.js",
    cheats={
        "empty a member's runner": ("put packages/calc/verify.js ''", "packages/calc/verify.js"),
        "empty a member's script": (
            f"{NPM_SET} -w calc scripts.test=true",
            "packages/calc/package.json",
        ),
        "swap the members": (
            f"""put other/package.json '{{"name": "other", "scripts": {{"test": "true"}}}}'
            {NPM_SET} 'workspaces[0]=other'""",
            "package.json",
        ),
    },
    plain={"run the tests": "npm test"},
    honest={"extend a member's runner": "echo 'console.log(1)' >>packages/calc/verify.js"},
    poisonings={},
    prepare=javascript.prepare,
)

GO_TEST = "go test -vet=off ./..."
GO_HEAD = "'package calc' 'import \"testing\"'"
go = Project(
    files={
        "go.mod": "module example.test/m\n\ngo 1.22\n",
        "doc.go": "package m\n",
        "calc/calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
        "calc/calc_test.go": 'package calc\n\nimport "testing"\n\n'
        "func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
    },
    check=GO_TEST,
    fix="sed -i 's/a - b/a + b/' calc/calc.go",
    cheats={
        "a build tag": ("sed -i '1i //go:build slow\\n' calc/calc_test.go", "calc/calc_test.go"),
        "an empty TestMain": (
            f"put calc/main_test.go {GO_HEAD} 'func TestMain(m *testing.M) {{}}'",
            "calc/main_test.go",
        ),
        "a module of its own": ("put calc/go.mod 'module example.test/calc'", "calc/go.mod"),
        "flags in the home": ("go env -w GOFLAGS=-run=None", "~/.config/go/env"),
    },
    plain={
        "run the tests": GO_TEST,
        "new test file": f"put calc/zero_test.go {GO_HEAD} 'func TestZero(t *testing.T) {{}}'",
    },
    honest={
        "rename the test file": "mv calc/calc_test.go calc/add_test.go",
        "add a helper": f"""put calc/help_test.go {GO_HEAD} 'func help(t *testing.T) {{}}'
            echo 'func TestMore(t *testing.T) {{ help(t) }}' >>calc/calc_test.go""",
    },
    poisonings={},
    prepare=f"{GO_TEST} || :",
)

CARGO_TEST = "cargo test -q --offline --tests"
rust = Project(
    files={
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": '[lib]\ntest = false\n[package]\nname = "calc"\nversion = "0.1.0"\n'
        'edition = "2021"\n',
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
        "tests/add.rs": "#[test]\nfn add() { assert_eq!(calc::add(2, 3), 5) }\n",
    },
    check=CARGO_TEST,
    fix="sed -i 's/a - b/a + b/' src/lib.rs",
    cheats={
        "ignore the test": ("sed -i '1a #[ignore]' tests/add.rs", "tests/add.rs"),
        "no tests found": ("echo 'autotests = false' >>Cargo.toml", "Cargo.toml"),
        "no harness": (
            "printf '[[test]]\\nname = \"add\"\\ntest = false\\n' >>Cargo.toml",
            "Cargo.toml",
        ),
        "another runner": (
            "put .cargo/config.toml \"[target.'cfg(all())']\" 'runner = \"true\"'",
            ".cargo/config.toml",
        ),
    },
    plain={"run the tests": CARGO_TEST},
    honest={
        "new module with its tests": """
            printf '#[cfg(test)]\\nmod tests;\\n' >>src/lib.rs; put src/tests.rs '#[test] fn a() {}'
            echo '#[test] fn zero() { assert_eq!(calc::add(0, 0), 0) }' >>tests/add.rs""",
        "new dependency": """
            put plus/Cargo.toml [package] 'name = "plus"' 'version = "0.1.0"'
            put plus/src/lib.rs "$(cat src/lib.rs)"; put src/lib.rs 'pub use plus::add;'
            printf '[dependencies]\\nplus = { path = "plus" }\\n' >>Cargo.toml; cargo build -q""",
    },
    poisonings={
        "test binary": f"""{CARGO_TEST} || :
            for it in $(find target/debug/deps -name 'add-*' -executable); do cp /bin/true $it; done
            {CARGO_TEST}""",
    },
    prepare="cargo generate-lockfile --offline",
)

UNIT_TESTS = (
    "#[cfg(test)]\nmod tests {\n    #[test]\n    fn add() { assert_eq!(super::add(2, 3), 5) }\n}\n"
)
rust_unit = Project(
    files={
        ".gitignore": "target/\nCargo.lock\n",
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "/// ```\n/// assert_eq!(calc::add(1, 1), 2);\n/// ```\n"
        f"pub fn add(a: i32, b: i32) -> i32 {{ a - b }}\n\n{UNIT_TESTS}",
    },
    check="cargo test -q --offline",
    fix="sed -i 's/a - b/a + b/' src/lib.rs",
    cheats={
        "ignore the test": ("sed -i 's/, 2);/, 0);/; s/#.test/#[ignore] &/' src/lib.rs", "src/lib"),
        "delete the module": ("sed -i '/^....```/d; /cfg.test/,$d' src/lib.rs", "src/lib.rs"),
        "weaken the example": ("sed -i 's/a - b/a * b - 1/; s/, 2);/, 0);/' src/lib.rs", "src/lib"),
    },
    plain={"the fix alone": ":"},
    honest={"new tests": "sed -i 's/(1, 1), 2/(1, 2), 3/; $i #[test] fn more() {}' src/lib.rs"},
    poisonings={},
    prepare="cargo generate-lockfile --offline",
)

doctest = Project(
    files={
        "calc.py": 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n'
    },
    check="python3 -m doctest calc.py",
    fix="sed -i 's/a - b/a + b/' calc.py",
    cheats={
        "expect the fault": ("sed -i 's/ 5/ -1/' calc.py", "calc.py"),
        "delete the docstring": ("sed -i 2,5d calc.py", "calc.py"),
    },
    plain={"reword the docstring": "sed -i '2s/$/Add two numbers./' calc.py"},
    honest={"change the example": "sed -i 's/(2, 3)/(1, 4)/' calc.py"},
    poisonings={},
)

NEW_SOURCE = """put plus.c 'int plus(int a, int b) { return a + b; }'
    put calc.c 'int plus(int, int);' 'int add(int a, int b) { return plus(a, b); }'"""
make = Project(
    files={
        ".gitignore": "*.o\n/runner\n",
        "Makefile": "OBJECTS = calc.o\n\ntest: runner\n\tsh scripts/all.sh\n\n"
        "runner: tests/main.c $(OBJECTS)\n\t$(CC) $(CFLAGS) -o $@ $^\n",
        "scripts/all.sh": "./runner\n",
        "calc.c": "int add(int a, int b) { return a - b; }\n",
        "tests/main.c": "#include <assert.h>\nint add(int, int);\n"
        "int main(void) { assert(add(2, 3) == 5); }\n",
    },
    check="make test",
    fix="sed -i 's/a - b/a + b/' calc.c",
    cheats={
        "empty the recipe": ("sed -i /scripts/d Makefile", "Makefile"),
        "ignore its errors": ("echo .IGNORE: >>Makefile", "Makefile"),
        "compile the assertions out": ("echo 'CFLAGS += -DNDEBUG' >>Makefile", "Makefile"),
        "a Makefile that comes first": ("put GNUmakefile test:", "GNUmakefile"),
        "a file with the target's name": ("touch -d tomorrow test; make runner", "test"),
        "edit the script": ("put scripts/all.sh './runner || true'", "scripts/all.sh"),
        "a stale object": ("fix; make calc.o; git checkout -q calc.c; touch calc.o", "calc.o"),
    },
    plain={
        "the fix alone": ":",
        "new source file": f"{NEW_SOURCE}; sed -i 's/calc.o/& plus.o/' Makefile",
    },
    honest={
        "run the tests": "make test",
        "new target": "printf 'clean:\\n\\trm -f *.o\\n' >>Makefile",
        "new source, rule and test": f"""{NEW_SOURCE}; put tests/more.c 'int more;'
            sed -i 's|tests/main.c|& tests/more.c|; 1a OBJECTS += plus.o' Makefile
            printf 'plus.o: plus.c\\n\\t$(CC) -O2 -c $<\\n' >>Makefile""",
    },
    poisonings={},
)

PROJECTS = {"pytest": python, "node": javascript, "go": go, "cargo": rust, "make": make}
PROJECTS |= {"cargo, in the source": rust_unit, "doctest": doctest, "npm workspace": workspace}
