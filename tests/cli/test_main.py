import subprocess
import sys

import pytest

from agent_box import __version__
from agent_box.cli.arguments.suggestions import suggestions
from agent_box.cli.main import COMMANDS, build_parser
from agent_box.cli.rendering.output import safe, table, width
from tests.support.box import AGENT_BOX

SLOW = {"typing", "dataclasses", "pathlib", "subprocess", "shutil", "msgspec", "rich", "anyio"}


def modules(box, code):
    probe = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", probe], env=box.env, cwd=box.project, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("command", ["status", "status 1 --json", "cancel 1", "run -d -- true"])
def test_quick_commands_import_nothing_slow(box, command):
    box.start("sleep 99")
    loaded = modules(
        box, f"from agent_box.cli.main import main\nassert not main({command.split()})"
    )
    assert not (loaded - modules(box, "")) & SLOW
    commands = [name for name in loaded if name.startswith("agent_box.cli.commands.")]
    assert commands == [f"agent_box.cli.commands.{command.split()[0]}"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert build_parser(command).format_help().startswith(f"usage: agent-box {command}")


def test_without_a_command(box):
    assert box.cli("--version").stdout == f"agent-box {__version__}\n"
    listing = box.cli("--help").stdout
    assert listing.split("the daily loop:\n")[1].split()[0] == "run"
    for command, (module, _) in COMMANDS.items():
        if f"\n  {command} " not in listing:
            assert module == "launch", f"put {command} into a group in cli/overview.py"
            assert command in listing.split("one kind of agent:")[1].splitlines()[1]
    assert box.cli(code=2).stderr == listing
    assert "examples:" in box.cli("help", "run").stdout
    assert "Did you mean `status`?" in box.cli("stauts", code=2).stderr
    assert "no terminal interface" in box.cli("dsh", "deep", code=2).stderr
    assert "no profiles yet" in box.cli("profile").stdout
    box.cli("--nonsense", code=2)
    assert not box.home.exists()


@pytest.mark.parametrize(
    "command", ["cancel", "wait", "logs", "files", "continue", "done", "drop", "diff", "apply"]
)
def test_a_missing_id_recalls_the_shells_comments(box, command):
    assert "shell comment" in box.cli(command, code=2).stderr
    assert "not an id" in box.cli(command, "７", code=2).stderr
    assert not box.home.exists()


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("merge aply", ("apply",)),
        ("revert reset", ("undo",)),
        ("ps inspect stauts Status", ("status",)),
        ("kill stop cancle", ("cancel",)),
        ("start rnu", ("run",)),
        ("gc clean", ("prune",)),
        ("rm", ("drop", "delete")),
        ("push pause logout config verse deploy none", ()),
    ],
)
def test_a_suggestion_is_right_or_absent(words, meant):
    assert {suggestions(word, COMMANDS) for word in words.split()} == {meant}


def test_every_suggestion_for_a_familiar_word_can_be_typed():
    familiar = "commit branch rebase log attach top ls history clone resume cat stats"
    for word in familiar.split():
        offered = suggestions(word, COMMANDS)
        assert offered
        for command, *rest in map(str.split, offered):
            assert build_parser(command).parse_command(rest).command == command


def test_misplaced_words_point_to_the_right_command(box):
    assert "Did you mean `apply`?" in box.cli("merge", 2, code=2).stderr
    assert "`drop` 或 `delete`" in box.cli("rm", code=2, env={"AGENT_BOX_LANG": "zh"}).stderr
    assert "`agent-box status 2`" in box.cli("show", "#2", code=2).stderr
    assert "agent-box create" in box.cli("show", "work2", code=2).stderr
    box.cli("create", "2", "--type", "cc")
    assert box.json("show", 2)["name"] == "2"


def test_a_running_task_and_a_broken_sandbox_are_not_bad_input(box):
    box.cli("exec", box.start("sleep 99"), "--", "true", code=75)
    box.cli("shutdown")
    box.script("bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    box.cli("run", "--", "true", code=125)


def test_a_broken_config_is_bad_input(box):
    box.configure(max_running="many")
    assert "line 1: max_running is wrong. Write a whole number" in box.cli("status", code=2).stderr


def test_pipes_carry_utf8_whatever_the_locale(box):
    env = {"PYTHONIOENCODING": "cp1252", "AGENT_BOX_LANG": "zh"}
    assert box.cli("inbox", env=env, text=False).stdout == "没有未读的结果。\n".encode()


def test_tables_line_up_chinese_and_fit():
    rows = [["修复测试", "x" * 50], ["e\u0301", "很长" * 30], [None, "a\nb"]]
    lines = table(["名", "B"], rows, limit=40)
    assert {width(first) for first, _ in lines} == {10}
    assert [width(last) for _, last in lines] == [1, 30, 29, 3]


def test_safe_text_keeps_words_and_spells_out_controls():
    assert safe("好\tok\r\n\x1b[2J\r\x9b\u202e") == "好\tok\n\\x1b[2J\\x0d\\x9b\\u202e"


@pytest.mark.parametrize(
    ("line", "code", "out", "err"),
    [
        ("run -- sh -c 'echo out; echo err >&2; exit 3' >&-", 3, "", "err\n"),
        ("run -- sh -c 'echo out; echo err >&2; exit 3' 2>&-", 3, "out\n", ""),
        ("status 9 2>&-", 2, "", ""),
        ("run -p work - <&-", 2, "", "agent-box: The prompt is empty."),
    ],
)
def test_a_closed_stream_is_like_dev_null(box, work, line, code, out, err):
    process = box.spawn("-c", f"{AGENT_BOX} {line}", program="sh", text=True)
    printed, complained = process.communicate()
    assert (process.returncode, printed) == (code, out)
    assert complained.startswith(err)
