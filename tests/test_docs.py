"""The README and docs/ are true: their examples run, and their links lead somewhere.

| A block marked | Is |
|---|---|
| sh | run by bash, and must succeed |
| console | the same for its `$ ` lines, whose output must be the other lines, numbers aside |
| python | run, and must print what each `# prints:` says |
| toml, json, jsonl, yaml, ini | parsed; agent-box's own files are also validated |
| powershell | not run, as it needs Windows; its agent-box commands are parsed |
| text, or nothing | not an example |

Each runs as a new user in a git repository, with stub agents and a profile named `work`.
The guide's commands run in order, in one such place and with no profile.
A command that cannot run here goes into `NOT_RUN`, with the reason.
"""

import configparser
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from agent_box.cli.main import COMMANDS, parse
from tests.support.box import AGENT_BOX
from tests.support.scenes import STUB, git

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES += [ROOT / "CONTRIBUTING.md", ROOT / "tests/README.md", ROOT / "CHANGELOG.md"]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

# How a line starts: why it is left out. The rest of its block still runs.
NOT_RUN = {
    "npm install": "needs the network",
    "pipx install": "needs the network; scripts/check-install installs in the same ways",
    "sudo apt install": "needs the network and root",
    "scripts/test": "would run this test; .ci/run runs it",
    "agent-box service": "needs systemd; see tests/platform/test_systemd.py",
    "llama-server": "needs a model; tests/agents/test_local_model.py runs this line",
    "journalctl": "needs systemd",
    "claude mcp add": "needs the real agent; tests/mcp/test_real_agents.py runs this line",
    "codex mcp add": "needs the real agent; tests/mcp/test_real_agents.py runs this line",
}

APP = "def mean(numbers):\n    return sum(numbers) / len(numbers)\n"
# The agent does the first of these that the prompt asks for, and fixes `mean` if none is.
WORK = """case $(cat) in
*'say why'*) edit="sed -i '2s/$/  # [] has no length/' src/app.py" report='I said why.' ;;
*median*) edit="echo 'from statistics import median' >>src/app.py" report='Added.' ;;
*README*) edit='echo Statistics. >README.md' report='Written.' ;;
*) edit="sed -i 's/len(numbers)/max(len(numbers), 1)/' src/app.py" report='mean([]) is now 0.' ;;
esac
printf 'CALL 0 %s\\nSPEND 18400\\nCOST 0.06\\nREPORT %s' "$edit" "$report" | stub"""
STAND_INS = {
    "stub": STUB,
    "claude": WORK,
    "codex": "true",
    "opencode": "true",
    "hermes": "true",
    "make": "true",
    "ssh": 'shift; exec "$@"',
}
KEYS = {f"{name}_API_KEY": "dummy-key" for name in ("ANTHROPIC", "CODEX", "DEEPSEEK", "LLAMA")}


class Example(NamedTuple):
    place: str
    language: str
    text: str


def find_examples():
    for page in PAGES:
        text = page.read_text()
        for match in FENCE.finditer(text):
            line = text.count("\n", 0, match.start()) + 1
            body = re.sub(f"(?m)^{match[1]}", "", match[3])
            yield Example(f"{page.name}:{line}", match[2], body)


EXAMPLES = list(find_examples())
GUIDE = [each for each in EXAMPLES if each.place.startswith("guide.md")]
PARSERS = {
    "toml": tomllib.loads,
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
    "yaml": yaml.safe_load,
    "ini": lambda text: configparser.ConfigParser().read_string(text) is None,
}


def examples(*languages, having=lambda text: True):
    found = [each for each in EXAMPLES if each.language in languages and having(each.text)]
    found = [each for each in found if each not in GUIDE]
    assert found, f"no example in {languages}"
    return pytest.mark.parametrize("example", found, ids=[each.place for each in found])


def commands(example):
    lines = example.text.replace("\\\n", "").splitlines()
    if example.language == "console":
        return [line[2:] for line in lines if line.startswith("$ ")]
    return lines


def left_out(line):
    return line.startswith(tuple(NOT_RUN))


@pytest.fixture
def run(box, example):
    """Sets the scene, and returns a function that runs a command in it."""
    for name, script in STAND_INS.items():
        box.script(name, script)
    (box.bin / "agent-box").symlink_to(AGENT_BOX)
    (box.project / "src").mkdir()
    (box.project / "src/app.py").write_text(APP)
    # The real scripts/run, with the setting up already done.
    (box.project / "scripts").mkdir()
    shutil.copy(ROOT / "scripts/run", box.project / "scripts")
    shutil.copy("/bin/true", box.project / "scripts/setup")
    (box.user_home / ".gitconfig").write_text("[user]\nname = Me\nemail = me@example.com\n")
    git(box, "init", "--initial-branch=main")
    git(box, "add", ".")
    git(box, "commit", "-m", "First")
    (box.project / ".venv").symlink_to(sys.prefix)
    (box.project / ".git/info/exclude").write_text(".venv\n")
    if "create work " not in example.text:
        box.cli("create", "work", "--type", "cc")

    def run(*command):
        typed = "dummy-key\n" if "read -" in example.text else ""
        streams = {"input": typed, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, env=box.env | KEYS, cwd=box.project, text=True, **streams)
        assert done.returncode == 0, f"{example.place}\n{done.stdout}"
        return done.stdout

    return run


def script(example):
    lines = "\n".join(line for line in commands(example) if not left_out(line))
    # `set -e` overlooks a failure to the left of `&&`.
    return "bash", "-eo", "pipefail", "-c", lines.replace(" && ", "; ")


def has_something_to_run(text):
    return not all(left_out(line) for line in text.splitlines())


@examples("sh", having=has_something_to_run)
def test_a_shell_example_succeeds(example, run):
    run(*script(example))


DAY = Example("guide.md", "sh", "".join(each.text for each in GUIDE))


@pytest.mark.parametrize("example", [DAY], ids=["guide.md"])
def test_the_guide_works_from_top_to_bottom(box, example, run):
    assert [line for line in commands(example) if left_out(line)] == []
    box.script("make", "cd src && python3 -B -c 'import app; assert app.mean([]) == 0'")
    run(*script(example))
    subjects = run("git", "log", "--format=%s").splitlines()
    assert subjects == ["Add median()", "Stop mean([]) from crashing", "Name the check", "First"]
    landed = run("git", "show", "HEAD:src/app.py")
    assert "max(len(numbers), 1)" in landed
    assert "median" in landed
    assert "has no length" not in landed  # The follow-up was rewound.
    assert run("git", "status", "--short") == ""
    night = [(task["title"], task["verdict"]) for task in box.json("tasks")]
    assert night == [("Write a README.", "passed")]
    assert not (box.project / "README.md").exists()


@examples("console")
def test_a_transcript_is_what_is_printed(box, example, run):
    def shape(lines):
        return [
            re.sub(r"\b[0-9a-f]{7,}\b|\d+", "0", line).split() for line in lines if line.strip()
        ]

    printed = run(*script(example)).replace(str(box.user_home), "/home/me")
    shown = [line for line in example.text.splitlines() if not line.startswith("$ ")]
    assert shape(printed.splitlines()) == shape(shown), printed


@examples("python")
def test_a_python_example_prints_what_it_says(example, run):
    printed = run(sys.executable, "-W", "error", "-c", example.text)
    assert "Warning" not in printed
    for promised in re.findall(r"# prints: (.*)", example.text):
        assert promised in printed


@examples(*PARSERS)
def test_a_settings_example_is_valid(example, box):
    settings = PARSERS[example.language](example.text)
    assert settings
    if example.language != "toml" or example.place.startswith("agents.md"):  # the agents' own
        return
    if "check" in settings:
        box.script("claude", STUB)
        box.script("npm", "true")
        box.cli("create", "work", "--type", "cc")
        (box.project / ".agent-box.toml").write_text(example.text)
        assert box.json("run", "-p", "work", "x")["check"]["command"] == settings["check"]
    elif settings.keys() & {"agent_type", "env", "options"}:
        box.cli("create", "work", "--type", "cc")
        start = "" if "agent_type" in settings else 'agent_type = "cc"\n'
        (box.home / "profiles/work/profile.toml").write_text(start + example.text)
        box.cli("show", "work")
    else:
        box.configure()
        (box.home / "config.toml").write_text(example.text)
        box.cli("status")


def test_the_commands_that_are_not_run_are_well_formed():
    lines = [
        line
        for example in EXAMPLES
        for line in commands(example)
        if line.startswith("agent-box ") and (left_out(line) or example.language == "powershell")
    ]
    assert lines
    for line in lines:
        parse(shlex.split(line, comments=True)[1:])


def test_nothing_is_left_out_unnoticed():
    known = {"sh", "console", "python", "powershell", "text", "", *PARSERS}
    assert [each.place for each in EXAMPLES if each.language not in known] == []
    lines = [line for example in EXAMPLES for line in commands(example)]
    assert [start for start in NOT_RUN if not any(line.startswith(start) for line in lines)] == []


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"]({page.relative_to(ROOT)})" not in readme] == []


def test_every_command_is_in_the_manual():
    page = (ROOT / "docs/commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(f"`{name}[` ]", page)] == []
