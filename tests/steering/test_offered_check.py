"""A project without a check is offered its usual one, which is never run unasked."""

import pytest

from agent_box_supervisor.requests.usual_check import usual_check

NPM = '{"scripts": {"test": "vitest run"}}'


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"Makefile": "all:\n\tcc\r\ntest: all\r\n", "go.mod": ""}, "make test"),
        ({"Makefile": "test := 1\ntests:\n"}, None),
        ({"justfile": "test:\n  pytest\n"}, "just test"),
        ({"package.json": f"\ufeff{NPM}"}, "npm test"),
        ({"package.json": NPM, "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified && exit 1"}}'}, None),
        ({"package.json": '{"scripts": []}'}, None),
        ({"package.json": '{"scripts": {"test": 1}}'}, None),
        ({"package.json": "[" * 100_000}, None),
        ({"pyproject.toml": "[project]"}, None),
        ({"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run pytest"),
        ({"tests/test_a.py": "", ".venv/pyvenv.cfg": ""}, ".venv/bin/python -m pytest"),
        ({"manage.py": "", "tests/test_a.py": ""}, "python3 manage.py test"),
        ({"go.mod": "", "package.json": NPM}, "npm test && go test ./..."),
        ({"Cargo.toml": ""}, "cargo test"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw test"),
        ({"build.gradle.kts": ""}, "gradle test"),
        ({"Gemfile": "", ".rspec": ""}, "bundle exec rspec"),
        ({"README": "make test"}, None),
    ],
)
def test_the_usual_command_is_recognised(tmp_path, files, command):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usual_check(str(tmp_path)) == command


def test_the_result_gives_the_line_that_sets_it(box, project):
    (project / "Makefile").write_text("test:\n")
    box.script("make", "echo make has run")
    said = box.cli("run", "RUN touch new").stderr
    assert "not checked" in said
    assert "make has run" not in said
    assert box.call("task.status", id=1)["suggested_check"] == "make test"
    assert "make test" not in box.cli("run", "--no-check", "RUN touch other").stderr
    line = 'check = "make test"'
    assert line in said
    (project / ".agent-box.toml").write_text(line)
    assert box.json("run", "RUN touch third")["check"]["output"].strip() == "make has run"
    assert box.call("task.status", id=3)["suggested_check"] is None


def test_a_check_that_is_set_later_judges_the_tasks_that_had_none(box, project):
    (project / "Makefile").write_text("test:\n")
    said = box.cli("batch", "-", input="RUN touch one\n---\nRUN touch two\n---\nRUN touch three")
    assert 'check = "make test"' in said.stderr
    box.cli("run", "--worktree", "--no-check", "RUN touch four")
    box.cli("check", 3, "test -e three")
    (project / ".agent-box.toml").write_text('check = "false"')
    (box.user_home / ".gitconfig").write_text("[user]\nname = Me\nemail = me@example.invalid\n")
    assert "Nothing has landed" in box.cli("land", 1, code=1).stderr
    assert box.json("continue", 2, code=1)["check"]["command"] == "false"
    assert box.json("continue", 3)["check"]["command"] == "test -e three"
    assert box.json("continue", 4)["check"] is None
