"""`continue --comment`. The stub agent reports the prompt that it got."""

import pytest

from tests.support.rpc import Refused

EDIT = "RUN sed -i s/^5$/five-ish/ a.txt"


def heard(box, *args, **options):
    return box.json("continue", 1, *args, **options)["report"]


def follow_up(box, **params):
    started = box.call("task.continue", id=1, client_env=box.env, **params)
    return box.call("worker.wait", id=started["id"])


@pytest.mark.parametrize("place", [(), ("--worktree",), ("--no-snapshot",)])
def test_the_agent_gets_the_file_the_line_and_the_code_around_it(box, project, place):
    box.cli("run", *place, EDIT)
    prompt = heard(
        box, "--comment", "a.txt:5: spell it out: $(fully)", "--comment=a.txt:19-20 drop"
    )
    assert prompt.split("\n\n")[2:] == [
        "a.txt, line 5:\n  2 | 2\n  3 | 3\n  4 | 4\n> 5 | five-ish\n  6 | 6\n  7 | 7\n  8 | 8\n"
        "spell it out: $(fully)",
        "a.txt, lines 19-20:\n  16 | 16\n  17 | 17\n  18 | 18\n> 19 | 19\n> 20 | 20\ndrop",
    ]
    assert box.events(2)[0]["comments"][0] == {
        "path": "a.txt",
        "line": 5,
        "text": "spell it out: $(fully)",
        "side": "new",
        "quote": "five-ish",
    }
    assert "> a.txt:5: spell it out" in box.cli("logs", 2).stdout


@pytest.mark.parametrize("place", [(), ("--worktree",)])
def test_a_path_may_start_here_at_the_top_or_at_the_root(box, project, place):
    box.cli("run", *place, "RUN sed -i s/^5$/five/ b.txt", cwd=project / "src")
    spellings = ("b.txt", "src/b.txt", project / "src/b.txt", "./b.txt")
    flags = [f"--comment={path}:5:1: why" for path in spellings]
    prompt = heard(box, *flags, cwd=project / "src")
    assert prompt.count("\n\nb.txt, line 5:") == prompt.count("> 5 | five\n") == len(spellings)


def test_a_comment_on_what_is_not_there_is_refused_and_starts_nothing(box, project):
    (box.user_home / "private").write_text("mine\n")
    box.cli("run", "--worktree", r"RUN ln -s ../private link; printf 'a\0' >binary; touch empty")
    for comment, cause in {
        "a.txt:21: x": "ends at line 20",
        "a.txt:19-21: x": "ends at line 20",
        "a.txt:9-3: x": "comes before its first",
        "a.txt:5: ": "no text",
        "a.txt:0: x": "PATH:LINE: TEXT",
        "a.txt: x": "PATH:LINE: TEXT",
        "b.txt:1: x": "no such file",
        "../private:1: x": "no such file",
        "link:1: x": "link",
        "src:1: x": "not a regular file",
        "binary:1: x": "no lines",
        "empty:1: x": "no lines",
    }.items():
        assert cause in box.cli("continue", 1, "--comment", comment, code=2).stderr, comment
    good, bad = ({"path": "a.txt", "line": line, "text": "x"} for line in (1, 99))
    with pytest.raises(Refused) as refusal:
        follow_up(box, comments=[good, bad])
    assert refusal.value.data["comment"] == 1
    assert (
        "slash command"
        in box.cli("continue", 1, "--slash", "/x", "--comment=a.txt:1: x", code=2).stderr
    )
    assert box.call("task.status", id=1)["workers"] == [1]


def test_removed_lines_and_unusual_files_can_be_commented_on(box, project):
    box.cli("run", rf"{EDIT}; rm src/b.txt; printf '\357\273\277one\r\ntwo' >'新 c:d.txt'")
    prompt = heard(box, "--comment=src/b.txt:2: keep it", "--comment=新 c:d.txt:1-2: 好")
    assert "src/b.txt, line 2, as the file was before your changes:\n  1 | 1\n> 2 | 2\n" in prompt
    assert "新 c:d.txt, lines 1-2:\n> 1 | one\n> 2 | two\n好" in prompt
    old = {"path": "a.txt", "line": 5, "side": "old", "text": "This was right."}
    gone = {"path": "a.txt", "line": 99, "quote": "what I saw", "text": "It moved."}
    prompt = follow_up(box, text="Mine first.", comments=[old, gone])["report"]
    assert prompt.startswith("Mine first.\n\n")
    assert "> 5 | 5\n" in prompt
    assert prompt.endswith("a.txt, line 99:\n> 99 | what I saw\nIt moved.")


def test_a_comment_does_not_show_the_agent_a_secret(box, project):
    (project / ".env").write_text("API_TOKEN=4f9c2e71b8d05a634f9c2e71\n")
    box.cli("run", EDIT)
    done = box.cli("continue", 1, "--comment", ".env:1: use this", code=None)
    assert "4f9c2e71" not in done.stdout + done.stderr
    assert "secret" in done.stderr
