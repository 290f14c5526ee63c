"""What `prune` shows: each task's size, why it stays, and what a removal frees."""

import pytest

from tests.support.scenes import GATE

MIB = 1 << 20
DAY_MS = 86_400_000


def kept_for(found):
    return {it["id"]: it["kept"] for it in found["tasks"]}


def test_every_task_is_listed_with_its_size_and_why_it_stays(box, work, preview):
    applied = work("echo new >new")
    waiting = work("mkdir target; head -c 3M /dev/urandom >target/app; touch x", worktree=True)
    unclosed = work("true", outcome=None)
    running = box.start(GATE, snapshot=True)
    stay = {unclosed: "open", running: "running"}
    assert kept_for(preview()) == stay | {applied: None, waiting: "unapplied"}
    young = preview(older_than_ms=DAY_MS)
    assert kept_for(young) == stay | {applied: "recent", waiting: "recent"}
    assert (young["tasks"][0]["id"], young["tasks"][0]["bytes"] // MIB) == (waiting, 3)
    shown = box.cli("prune", "--dry-run").stdout
    [row] = [line for line in shown.splitlines() if f"#{waiting} " in line]
    assert " MiB " in row
    assert row.endswith("ended under 30d ago")


def test_a_dry_run_removes_nothing_and_foretells_what_is_freed(box, sh, work):
    work("head -c 4M /dev/urandom >big")
    work("rm big")
    work("touch small", outcome=None)
    sh("head -c 2M /dev/urandom >noise")
    work("true")

    def used():
        return int(sh("cd ~/.agent-box; du -scB1 workers copies snapshots | tail -1").split()[0])

    before = used()
    foretold = box.json("prune", "--older-than", "0s", "--dry-run", "--yes")
    assert used() == before
    done = box.call("worker.prune", older_than_ms=0, ids=[it["id"] for it in foretold["workers"]])
    assert foretold["freed"] == pytest.approx(before - used(), rel=0.05)
    assert done["freed"] == pytest.approx(before - used(), rel=0.05)
    assert done["freed"] > 8 * MIB


def test_history_that_the_user_still_has_counts_as_no_space(sh, work, preview, prune):
    sh("""git checkout -qb side; head -c 3M /dev/urandom >big; git add big; git commit -qm big
        git checkout -q main""")
    work("true")
    [pool] = preview()["pools"]
    assert (pool["bytes"], pool["freed"] // MIB) == (0, 0)
    sh("git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert [it["freed"] // MIB for it in prune()["pools"]] == [3]
    assert sh("ls ~/.agent-box/clones; git fsck 2>&1") == ""


def test_history_that_a_kept_pool_shares_is_not_counted_as_freed(sh, work, preview):
    sh("""git gc -q; git checkout -qb side; head -c 3M /dev/urandom >big; git add big
        git commit -qm big; git checkout -q main""")
    work("true")
    sh("cd .git/objects/pack; cat *.pack >~/old; rm -f *; git unpack-objects -q <~/old")
    work("true", outcome=None)
    sh("git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now")
    sizes = [(it["freed"] // MIB, it["bytes"] // MIB) for it in preview()["pools"]]
    assert sizes == [(0, 0), (0, 3)]


@pytest.mark.parametrize(
    ("script", "code", "named"),
    [
        ("mkdir results; echo hours >results/scores", "ignored_files", "results/scores"),
        ("echo new >new; false", "unapplied_changes", "not applied"),
    ],
)
def test_what_is_nowhere_else_is_spared_with_its_reason(box, work, prune, script, code, named):
    number = work(script)
    found = prune()
    assert (found["workers"], box.call("task.status", id=number)["pruned"]) == ([], False)
    [task] = box.call("worker.prune", older_than_ms=0)["tasks"]
    assert task["detail_message"]["code"] == f"review.holds_{code}"
    args = ("prune", "--older-than", "0s")
    assert named in box.cli(*args, "--yes").stderr
    assert f"已保留 #{number}。" in box.cli(*args, env={"AGENT_BOX_LANG": "zh"}).stderr
    assert "would be lost" in box.cli(*args, "--unapplied", code=1).stderr
    box.cli("apply", number, *[named] * (code == "ignored_files"))
    assert [it["id"] for it in box.json(*args, "--yes")] == [number]
