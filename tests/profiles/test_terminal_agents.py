"""The real agents' own interfaces, in a real terminal."""

import json
import os
import select

import pytest

from agent_box.core import linux
from tests.support.agents import KEY, agent_profile, scripted_model
from tests.support.box import AGENT_BOX
from tests.support.tmux import terminal

pytestmark = pytest.mark.agents

READY = {
    "cc": "shift+tab to cycle",
    "codex": "Ask Codex",
    "opencode": "Ask anything",
    "hermes": "│ ctx",
}


def widest(screen):
    return max(len(line.rstrip()) for line in screen.tmux("capture-pane", "-p").splitlines())


@pytest.mark.parametrize("agent", READY)
def test_it_answers_redraws_for_a_new_size_and_leaves_on_ctrl_c(box, agent):
    with scripted_model() as model, terminal(box) as screen:
        agent_profile(box, agent, model)
        if agent == "cc":
            answered = {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": [KEY]},
                "projects": {str(box.project): {"hasTrustDialogAccepted": True}},
            }
            (box.home / "profiles/cc/dot-claude/.claude.json").write_text(json.dumps(answered))
        screen.type(f"PATH={box.env['PATH']} {AGENT_BOX} {agent} {agent}")
        screen.expect(READY[agent])
        screen.tmux("send-keys", "-l", "good morning")
        screen.expect("good morning")
        # An Enter that follows text closely is taken for part of a paste.
        screen.until(lambda: screen.press("Enter") or "done: 0 commands" in screen.screen())

        screen.tmux("resize-window", "-x", 200, "-y", 50)
        screen.until(lambda: widest(screen) > 130)

        bwrap = linux.pidfd_open(box.json("sessions")[0]["pid"])

        def left():
            # The first may only interrupt a turn, and a flood of them hangs Hermes as it exits.
            for _ in range(2 if agent == "cc" else 1):
                screen.press("C-c")
            return select.select([bwrap], [], [], 15)[0]

        screen.until(left)
        os.close(bwrap)
    assert box.json("sessions")[0]["exit_code"] in (0, 130)


def test_claude_opens_on_another_provider_with_no_way_to_anthropic(box):
    with scripted_model() as model, terminal(box) as screen:
        agent_profile(box, "cc", model)
        screen.type(f"PATH={box.env['PATH']} {AGENT_BOX} cc cc")
        screen.expect("Trust this folder?")


def test_claudes_login_shows_an_address_to_copy(box):
    with scripted_model() as model, terminal(box) as screen:
        agent_profile(box, "cc", model)
        screen.type(f"cd; PATH={box.env['PATH']} {AGENT_BOX} login cc")
        screen.expect("/oauth/authorize?")
