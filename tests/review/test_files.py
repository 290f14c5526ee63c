"""`files`, through a real supervisor."""


def test_a_cancelled_worker_lists_what_it_left(box):
    (box.project / "old").touch()
    worker = box.start("rm old; printf half >out.part; echo ready; sleep 999")
    box.await_output(worker, "ready")
    box.call("worker.cancel", id=worker)
    assert box.call("worker.wait", id=worker)["files"] == [
        {"path": "old", "change": "deleted"},
        {"path": "out.part", "change": "added"},
    ]
    assert box.cli("files", worker, "out.part").stdout == "half"


def test_a_link_to_a_secret_is_listed_but_not_read(box):
    secret = box.user_home / "key"
    secret.write_text("decoy")
    worker = box.finish(rf"ln -s {secret} link; touch $(printf '\377')")
    assert [change["path"] for change in worker["files"]] == [r"\xff", "link"]
    for path in ("link", "../key", secret):
        assert box.cli("files", worker["id"], path, code=2).stdout == ""


def test_a_file_of_several_chunks_is_printed_whole(box):
    worker = box.finish("head -c 3000000 /dev/urandom >big")
    printed = box.cli("files", worker["id"], "big", text=False).stdout
    assert printed == (box.project / "big").read_bytes()
