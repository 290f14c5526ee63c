"""Budgets, prices, `usage`, and usage limits."""

import calendar
import socket
import time
from contextlib import closing

import pytest

from agent_box.text.messages import for_model
from agent_box_protocol.messages import message_at
from tests.support.rpc import Refused
from tests.support.terminal import Terminal

pytestmark = pytest.mark.usefixtures("profile")
LOOP = "RUN touch kept; while ask x; do :; done"
# 100 tokens in and 20 out, at Anthropic's $3 and $15 for a million.
COST = 0.0006


@pytest.mark.parametrize("budget", [{"max_tokens": 300}, {"max_cost": 2.5 * COST}])
def test_a_budget_stops_a_loop_and_a_follow_up_gets_a_new_one(box, model, budget):
    worker = box.finish(profile="work", prompt=LOOP, **budget)
    assert (worker["state"], len(model.requests)) == ("failed", 3)
    assert "--max-tokens" in worker["error"]
    assert "Ask the user" in for_model(message_at(worker, "error"))
    assert worker["progress"]["usage"] == model.usage() | {"cost_usd": pytest.approx(3 * COST)}
    assert worker["meter"]["budget"]["used"] == pytest.approx(1.2)
    assert (box.sandboxed(), worker["files"]) == ([], [{"path": "kept", "change": "added"}])
    assert (bool(worker["held"]), (box.project / "kept").exists()) == (True, False)
    assert "(measured) · 120% of budget" in box.cli("continue", 1, LOOP, code=1).stderr
    assert len(model.requests) == 6


def test_retries_share_one_budget(box, model):
    params = {"prompt": "RUN ask x", "check": "echo 'RUN ask x'; false", "retry": 9}
    worker = box.finish(profile="work", max_tokens=200, **params)
    assert ("240 tokens of 200" in worker["error"], worker["check"]["attempts"]) == (True, 2)


def test_a_last_request_that_passes_the_budget_is_told_of(box):
    worker = box.finish("ask x", profile="work", max_tokens=5)
    assert (worker["state"], "budget was passed" in worker["warnings"][0]) == ("done", True)


def test_a_model_with_no_price(box, model):
    assert box.finish("ask x mine", profile="work")["progress"]["usage"]["cost_usd"] is None
    with pytest.raises(Refused, match="No price"):
        box.start(profile="work", prompt="hello", model="mine", max_cost=1)
    assert "No price" in box.finish("ask x mine", profile="work", max_cost=1)["error"]
    assert len(model.requests) == 1
    with open(box.home / "profiles/work/profile.toml", "a") as file:
        file.write("[prices]\nmine = { input = 1000, output = 0 }\n")
    priced = box.finish("ask x mine", profile="work", max_cost=1)
    assert priced["progress"]["usage"]["cost_usd"] == pytest.approx(0.1)


def test_a_budget_cannot_be_had_without_the_gateway(box):
    assert "-p" in box.cli("run", "--max-tokens", "5", "--", "true", code=2).stderr
    box.cli("edit", "work", "--max-tokens", "5k")
    assert "budget" in box.cli("run", "--no-gateway", "hello", code=2).stderr


def test_the_count_outlasts_a_crash(box):
    box.await_output(box.start("ask x; echo ready; sleep 999", profile="work"), "ready")
    box.kill_supervisor()
    worker = box.call("worker.wait", id=1)
    assert (worker["progress"]["usage"]["input_tokens"], worker["meter"]["complete"]) == (
        100,
        False,
    )


def test_a_comparison_marks_a_count_that_was_cut_short(box):
    box.finish("ask x", profile="work")
    box.await_output(box.start("ask x; echo ready; sleep 999", profile="work"), "ready")
    box.kill_supervisor()
    assert [row["at_least"] for row in box.json("compare", 1, 2)] == [False, True]
    whole, cut = box.cli("compare", 1, 2).stdout.splitlines()[1:3]
    assert "≥" not in whole
    assert "≥100 / " in cut


def test_usage_survives_prune_and_counts_the_unknown_apart(box):
    box.cli("run", "RUN ask x; ask x gpt-5")
    box.cli("run", "--no-gateway", "SPEND 7")
    box.cli("run", "--no-gateway", "hello")
    assert box.json("status", 2)["meter"]["source"] == "agent"
    box.cli("done", 1, 2, 3)
    box.cli("prune", "--older-than", "0s", "--yes")
    (row,) = box.json("usage", "--since", "1d")
    assert (row["key"], row["workers"], row["input_tokens"], row["unknown"]) == ("work", 3, 207, 1)
    by_model = {row["key"]: row["input_tokens"] for row in box.json("usage", "--by", "model")}
    assert by_model == {"claude-sonnet-4-5": 100, "gpt-5": 100, None: 7}
    assert [row["key"] for row in box.json("usage", "--by", "project")] == [str(box.project)]
    with closing(Terminal(box)) as terminal:
        terminal.run("agent-box usage --by day")
        terminal.expect(time.strftime("%Y-"), "≥207", "█" * 24, "[exit 0]")


def limited(seconds):
    resets_at = int(time.time()) + seconds
    return resets_at, f"RUN ask 'LIMIT: {resets_at}' || echo 429 >limited\nFAIL_IF limited"


def test_it_waits_for_a_limit_inside_one_worker(box):
    worker = box.finish(profile="work", prompt=limited(4)[1], wait_for_limit=True, check="true")
    stages = [event["stage"]["name"] for event in box.events(1) if "stage" in event]
    assert stages == ["agent", "waiting", "agent", "check"]
    assert (worker["state"], worker["limit_resets_at"]) == ("done", None)


def test_a_wait_says_why_keeps_its_slot_and_can_be_cancelled(box):
    box.configure(max_running=1)
    resets_at, prompt = limited(3600)
    with box.connect() as rpc:
        rpc.send("worker.watch", id=box.start(profile="work", prompt=prompt, wait_for_limit=True))
        rpc.until(lambda event: "asks for a wait" in event.get("text", ""))
        rpc.until(lambda event: "stage" in event)
    local = time.strftime("%H:%M", time.gmtime(resets_at + 9 * 3600))
    assert local in box.cli("status", env={"TZ": "JST-9"}).stdout
    box.cli("run", "--", "true", code=75)
    assert box.call("worker.cancel", id=1)["cancelled"]


@pytest.mark.parametrize("waits", [True, False])
def test_a_reset_past_the_time_limit_fails_at_once(box, waits):
    resets_at, prompt = limited(30_000)
    worker = box.finish(profile="work", prompt=prompt, wait_for_limit=waits)
    assert (worker["state"], "agent-box continue 1" in worker["error"]) == ("failed", True)
    assert (
        calendar.timegm(time.strptime(worker["limit_resets_at"], "%Y-%m-%d %H:%M:%S")) == resets_at
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[prices.gpt-4.1]\ninput = 1\noutput = 1", "in quotes"), ("[prices.a]\ninput = 1", "output")],
)
def test_a_mistake_in_a_price_has_its_line_and_cause(box, text, cause):
    path = box.home / "profiles/work/profile.toml"
    path.write_text(f'agent_type = "cc"\n{text}\n')
    with pytest.raises(Refused, match=f"line 2: .*{cause}"):
        box.start("true", profile="work")


def test_a_command_counts_in_usage_only_if_it_asked_the_model(box):
    box.finish("true", profile="work")
    box.finish("ask x", profile="work")
    assert [row["workers"] for row in box.json("usage")] == [1]


def test_a_provider_that_cannot_be_reached_is_named_with_its_port(box):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        where = f"127.0.0.1:{unheard.getsockname()[1]}"
        box.cli("edit", "work", "--endpoint", f"http://{where}")
        worker = box.finish("ask x", profile="work")
    assert f"could not connect to {where}" in worker["warnings"][0]
