"""What is left after a prune: of the tasks that went, and of those that stay or start meanwhile."""

import os
from concurrent.futures import ThreadPoolExecutor

from tests.support.box import eventually
from tests.support.scenes import GATE, open_gate, stub_profile

SHARED = ("workers", "copies", "clones", "snapshots", "trash")


def left(box):
    return [path.name for name in SHARED for path in (box.home / name).glob("*")]


def test_nothing_is_left_once_the_last_task_is_pruned(box, work):
    work("mkdir -p target/locked/in; chmod 0 target/locked", worktree=True)
    work("echo new >new")
    said = box.cli("prune", "--older-than", "0s", "--yes").stdout
    assert left(box) == []
    for what in ("Warm copy", "Git history", "Snapshots"):
        assert f"{what} of {box.project}" in said
    assert (box.project / "new").read_text() == "new\n"


def test_a_warm_copy_goes_though_no_task_does(box, work):
    number = work("echo new >new")
    box.cli("prune", code=1)
    assert os.listdir(box.home / "copies")
    assert "Freed" in box.cli("prune", "--yes").stdout
    assert os.listdir(box.home / "copies") == []
    box.cli("undo", number, "--yes")
    assert not (box.project / "new").exists()


def test_a_task_goes_whole_whichever_of_its_workers_is_named(box, work, preview):
    first, other = work("true", outcome=None), work("true")
    visit = box.json("exec", first, "--", "true")["id"]
    box.call("task.close", id=first)
    assert [it["id"] for it in preview(ids=[visit])["workers"]] == [first, visit]
    assert os.listdir(box.home / "workers") == [str(other)]


def test_a_task_that_was_reopened_after_the_listing_stays(box, work, preview):
    number = work("echo new >new")
    ids = [it["id"] for it in preview()["workers"]]
    box.call("task.reopen", id=number)
    assert preview(ids=ids)["workers"] == []
    assert "+new" in box.cli("diff", number).stdout


def test_a_pruned_task_is_not_held_and_goes_on_from_the_users_folder(box, prune):
    worker = box.finish(profile=stub_profile(box), prompt="RUN touch lost\nFAIL no")
    number = worker["id"]
    assert worker["held"]
    box.call("task.close", id=number, outcome="dropped")
    prune()
    task = box.call("task.status", id=number)
    assert (task["pruned"], task["held"], task["worker"]["held"]) == (True, None, None)
    for command in ("diff", "apply", "undo"):
        assert "was pruned" in box.cli(command, number, code=2).stderr
    assert left(box) == []

    box.call("task.reopen", id=number)
    box.cli("continue", number, "RUN touch later")
    assert [(box.project / name).exists() for name in ("lost", "later")] == [False, True]
    assert not box.call("task.status", id=number)["pruned"]
    box.cli("undo", number, "--yes")
    assert not (box.project / "later").exists()


def test_a_pruned_clone_cannot_go_on(box, sh, work, prune):
    number = work("rm lines", "dropped", worktree=True)
    prune()
    box.call("task.reopen", id=number)
    refused = box.cli("exec", number, "--", "touch", "new", code=2)
    assert "Start a new task" in refused.stderr
    assert box.call("task.status", id=number)["pruned"]
    assert sh("git status --porcelain") == ""


def test_a_kill_during_the_removal_leaves_no_half_of_a_task(box, sh, work):
    number = work("mkdir target; cd target; seq 3000 | xargs mkdir", worktree=True)
    client = box.spawn("prune", "--older-than", "0s", "--yes")
    supervisor = box.call("hello")["pid"]
    eventually(lambda: not (box.home / f"workers/{number}").exists())
    os.killpg(os.getpgid(supervisor), 9)
    client.wait()
    assert "was pruned" in box.cli("apply", number, code=2).stderr
    assert box.call("task.status", id=number)["pruned"]
    assert sh("git status --porcelain") == ""
    box.cli("prune", "--yes")
    eventually(lambda: not left(box))


def test_what_a_removal_left_in_the_trash_is_listed_and_freed(box, sh, preview, prune):
    assert preview()["trash"] == []
    sh("mkdir -p ~/.agent-box/trash/a/b; head -c 1M /dev/urandom >~/.agent-box/trash/a/b/c")
    assert [it["freed"] >> 20 for it in prune()["trash"]] == [1]
    assert left(box) == []


def test_a_damaged_store_is_listed_and_its_tasks_are_spared(box, work, prune):
    number = work("touch new", worktree=True)
    [store] = (box.home / "snapshots").iterdir()
    store.write_bytes(b"damaged" * 1000)
    assert [(it["path"], it["bytes"]) for it in prune()["stores"]] == [(str(store), 7000)]
    assert (box.home / f"workers/{number}/work/new").exists()


def test_a_running_task_keeps_its_history_and_all_that_its_copy_names(box, sh, work, prune):
    """In a subfolder, the trees above it and the masked file are in no log."""
    sh("echo API_TOKEN=4f9c2e71b8a04d5f >sub/.env")
    work("true")
    script = f"echo ready; {GATE}; echo more >>a; git commit -qam more; git fsck"
    number = box.start(script, snapshot=True, cwd=str(box.project / "sub"))
    box.await_output(number, "ready")
    assert [it["id"] for it in prune()["workers"]] == [1]
    assert box.cli("diff", number).stdout == ""
    open_gate(box)
    worker = box.call("worker.wait", id=number)
    assert (worker["state"], worker["held"]) == ("done", None), worker
    assert (box.project / "sub/a").read_text() == "a\nmore\n"


def test_a_warm_copy_whose_trees_were_freed_serves_the_next_task(box, sh, work):
    work("echo new >sub/new")
    os.rename(box.home / "copies", box.root / "copies")
    box.cli("prune", "--older-than", "0s", "--yes")
    assert left(box) == []
    os.rename(box.root / "copies", box.home / "copies")
    number = work("rm -r other; echo changed >sub/new")
    assert sh("cat sub/new; ls") == "changed\nlines\nsub\n"
    box.cli("undo", number, "--yes")
    assert sh("cat sub/new other/b") == "new\nb\n"


def test_prunes_do_not_disturb_tasks_that_start_run_and_are_applied(box, sh, work, prune):
    def tasks(name):
        for turn in range(3):
            script = f"git cat-file -e HEAD:lines && echo {turn} >>{name}"
            number = work(script, outcome=None)
            assert f"+{turn}" in box.cli("diff", number).stdout
            box.call("task.close", id=number)

    prune()
    with ThreadPoolExecutor() as threads:
        running = [threads.submit(tasks, name) for name in ("one", "two")]
        while not all(it.done() for it in running):
            prune()
    assert [it.result() for it in running] == [None, None]
    assert sh("cat one two") == "0\n1\n2\n" * 2
    prune()
    assert left(box) == []
