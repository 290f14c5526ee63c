"""The parts of a landing that only turn text into text."""

import pytest

from agent_box_supervisor.changes.adjacent import merge_lines
from agent_box_supervisor.changes.merging import Conflict
from agent_box_supervisor.requests.commit_messages import first_sentence
from agent_box_supervisor.workers.landing.texts import branch_name, pull_request_text

LONG = "Avatar URLs break when the email has surrounding spaces or any capital letters in it"


@pytest.mark.parametrize(
    ("prompt", "sentence"),
    [
        ("Fix it. Then test it.", "Fix it"),
        (f"# {LONG}. Write a test.", LONG),
        ("\ufeff\r\n\r\n- Fix the\r\nlogin page.\r\nIt hangs.", "Fix the login page"),
        ("Fix the login\nIt hangs at times.", "Fix the login"),
        (f"{LONG} at\nGravatar. Really.", f"{LONG} at Gravatar"),
        ("Bump v1.2 in a.py, e.g. To 1.3. Now", "Bump v1.2 in a.py, e.g. To 1.3"),
        ("Handle `a. B` too! Soon.", "Handle `a. B` too!"),
        ("Why does it hang? Find out.", "Why does it hang?"),
        ("Do these:\n1. One\n2. Two", "Do these"),
        ("修复登录页面。然后写测试。", "修复登录页面"),
        ("\x1b\n---\n", ""),
    ],
)
def test_the_message_is_a_whole_first_sentence(prompt, sentence):
    assert first_sentence(prompt) == sentence


def test_a_sentence_that_no_title_could_hold_goes_on_in_the_body():
    subject, _, body = first_sentence(f"{LONG} and " * 4 + "more. Next.").partition("\n\n")
    assert subject == "Avatar URLs break when the email has surrounding spaces or any capital…"
    assert body.split() == (f"{LONG} and " * 4 + "more").split()


def test_a_pull_requests_branch_has_a_plain_name_that_is_free():
    assert branch_name(7, "Fix `a..b` @{x}\n\nMore", []) == "agent-box-7-fix-a-b-x"
    assert branch_name(7, "修复", ["agent-box-7", "agent-box-7-2"]) == "agent-box-7-3"


def test_a_pull_request_names_what_was_altered_and_gives_gitlab_no_order():
    check = {"command": "make", "verdict": "altered", "altered": ["tests/a.py"]}
    text = pull_request_text("Title\n\nBody\n", "/merge\n" + "é" * 70_000, check)
    assert text.startswith("Body\n\n### Report\n\n```text\n /merge\n")
    assert ("**altered**" in text, "tests/a.py" in text, len(text) < 65_536) == (True, True, True)
    assert "Not checked" in pull_request_text("Title", None, None)


@pytest.mark.parametrize(
    ("yours", "start", "theirs", "merged"),
    [
        ("a", "a m", "a m t", "a t"),
        ("a", "a m", "a t m", "a t"),
        ("Y b", "a b", "a T", "Y T"),
        ("a x", "a", "a x", "a x"),
        ("a y", "a", "a t", None),
        ("Y b", "a b", "T b", None),
        ("a", "a m n", "a m t n", None),
    ],
)
def test_neighbouring_lines_merge_and_the_same_ones_do_not(yours, start, theirs, merged):
    def text(words):
        return "".join(f"{word}\n" for word in words.split()).encode()

    if merged:
        assert merge_lines(text(yours), text(start), text(theirs)) == text(merged)
    else:
        with pytest.raises(Conflict):
            merge_lines(text(yours), text(start), text(theirs))
