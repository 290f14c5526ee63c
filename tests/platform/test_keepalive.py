from tests.support.box import eventually


def holders(box):
    return [process for process, argv in box.commands().items() if argv == ["/bin/cat"]]


def test_wsl_is_held_up_exactly_while_workers_run(box, wsl):
    box.cli("status")
    assert not (wsl / "calls").exists()
    first, second = box.start("sleep 600"), box.start("sleep 600")
    (holder,) = eventually(lambda: holders(box))
    assert (wsl / "calls").read_text() == "-d Ubuntu-24.04 --exec /bin/cat\n"
    box.call("worker.cancel", id=first)
    assert holders(box) == [holder]
    box.call("worker.cancel", id=second)
    eventually(lambda: not holders(box))


def test_a_lost_hold_is_taken_again_and_none_outlives_the_supervisor(box, wsl):
    box.start("sleep 600")
    (holder,) = eventually(lambda: holders(box))
    holder.kill()
    eventually(lambda: set(holders(box)) - {holder})
    box.kill_supervisor()
    eventually(lambda: not box.processes())


def test_without_interop_the_log_says_so_and_the_worker_runs(box, wsl):
    (wsl / "Windows/System32/wsl.exe").write_bytes(b"MZ")
    worker = box.start("sleep 600")
    eventually(lambda: "Exec format error" in (box.home / "supervisor.log").read_text())
    assert box.call("worker.status", id=worker)["state"] == "running"


def test_outside_wsl_nothing_is_run(box):
    box.script("wsl.exe", f"touch {box.root}/called")
    assert box.finish("true")["state"] == "done"
    assert not (box.root / "called").exists()
    assert "WSL" not in (box.home / "supervisor.log").read_text()
