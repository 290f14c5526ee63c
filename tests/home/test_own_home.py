"""A task's own home and /tmp."""

import os


def execute(box, task, script, *flags):
    return box.cli("exec", task, *flags, "--", "sh", "-ec", script).stdout


def prune(box, **params):
    return box.call("worker.prune", older_than_ms=0, **params)


def test_they_last_through_a_task_and_reach_no_other(box, tasks):
    tasks.put(".credentials.json", '{"accessToken": "the-login"}')
    look = "cat ~/set-up /tmp/set-up"
    report = tasks.run(
        f"{look} ~/.claude/.credentials.json; echo agent >~/agent",
        setup="echo one >~/set-up; echo two >/tmp/set-up; ! grep -rs the-login ~",
        check=f"{look} ~/agent && ! grep -rs the-login ~ /tmp",
    )
    assert report.startswith("one\ntwo\n")
    assert "the-login" in report
    assert tasks.last["check"]["output"] == "one\ntwo\nagent\n"
    assert tasks.again(1, look) == "one\ntwo"
    assert execute(box, 1, f"{look}; ! grep -rs the-login ~") == "one\ntwo\n"
    box.cli("open", 1, "--env", f"BY_HAND={look} >~/by-hand; test -s ~/.claude/.credentials.json")
    assert box.cli("files", 1, "~/by-hand").stdout == "one\ntwo\n"
    assert tasks.run("ls ~ /tmp | grep -c set-up || :") == "0"
    assert not (box.user_home / "set-up").exists()


def test_a_command_that_writes_nothing_leaves_nothing(box):
    (box.user_home / ".gitconfig").write_text("[user]\nname = U\n")
    (box.user_home / "notes").write_text("mine")
    (box.user_home / "link").symlink_to("notes")
    worker = box.finish("git config user.name && cat ~/link", ro=["~/link"])
    assert (worker["state"], worker["warnings"]) == ("done", [])
    assert set(os.listdir(box.home / "workers/1")) <= {"events.jsonl", "output.bin"}
    assert prune(box)["trash"] == []


def test_a_command_never_inherits_the_home_of_the_one_before(box):
    (box.user_home / ".gitconfig").write_text("[user]\nname = U\n")
    look = "cat ~/.gitconfig; ls -A ~ ~/.local /tmp; stat -c %a ~/.local"
    clean = box.stdout(look, net="none")
    for change in (
        "touch ~/.local/a",
        "echo x >>~/.gitconfig",
        "chmod 711 ~/.local",
        "touch /tmp/a",
    ):
        box.stdout(change, net="none")
        assert box.stdout(look, net="none") == clean
    (box.user_home / ".gitconfig").write_text("[user]\nname = Newer\n")
    assert "Newer" in box.stdout(look, net="none")


def test_files_left_in_the_home_are_named_printed_and_spared(box):
    script = """cd; mkdir -p out .cache/x venv node_modules; echo found >out/report.md
        touch .cache/x/a .bash_history venv/pyvenv.cfg node_modules/a; echo scrap >/tmp/scrap
        head -c 1000000 /dev/urandom >.cache/big"""
    said = box.cli("run", "--", "sh", "-ec", script).stderr
    assert "which is not yours: ~/out/report.md. `agent-box files 1 '~/out/report.md'`" in said
    for path in ("~/out/report.md", box.user_home / "out/report.md"):
        assert box.cli("files", 1, path).stdout == "found\n"
    assert box.cli("files", 1, "/tmp/scrap").stdout == "scrap\n"
    box.finish("mkdir ~/.cache; touch ~/.cache/a /tmp/a")

    listed = prune(box, ids=[1, 2])
    assert [it["id"] for it in listed["workers"]] == [2]
    [spared] = [it for it in listed["tasks"] if it["kept"]]
    assert "~/out/report.md" in spared["detail"]
    assert spared["bytes"] > 1_000_000
    prune(box, ids=[1], unapplied=True)
    assert os.listdir(box.home / "workers") == []


def test_a_worker_is_not_blamed_for_an_earlier_ones_files(tasks):
    tasks.run("touch ~/first")
    tasks.again(1, "touch ~/second")
    [warning] = [it for it in tasks.last["warnings"] if "own home" in it]
    assert "~/second" in warning
    assert "~/first" not in warning


def test_a_link_left_in_the_home_is_never_followed(box, tasks):
    (outside := box.root / "outside").mkdir()
    (outside / "secret").write_text("hush")
    (box.user_home / ".gitconfig").write_text("[user]\nname = U\n")
    (data := box.user_home / "data/set").mkdir(parents=True)
    (data / "rows").write_text("rows\n")
    links = f"""cd; ln -s {outside} .claude; ln -s {outside} data; ln -s {outside}/secret report
        ln -sf {outside}/made .gitconfig; mv .local .old; ln -s {outside} .local"""
    assert tasks.run("cat ~/.claude/* 2>&- || echo ran", setup=links) == "ran"
    assert execute(box, 1, "cat ~/data/set/rows; readlink ~/data.moved-1", "--ro", data) == (
        f"rows\n{outside}\n"
    )
    for path in ("~/report", "~/data.moved-1/secret", "~/../agent/copied.json"):
        assert not box.cli("files", 1, path, code=None).stdout
    assert os.listdir(outside) == ["secret"]


def test_copies_of_the_users_settings_follow_them_until_the_task_changes_one(box, tasks):
    for name in ("old", "new"):
        (box.user_home / ".gitconfig").write_text(f"[user]\nname = {name}\n")
        look = "git config user.name"
        assert (tasks.run(look) if name == "old" else tasks.again(1, look)) == name
    execute(box, 1, "git config --global user.name own")
    assert tasks.again(1, "git config user.name") == "own"


def test_a_path_that_is_no_longer_shown_leaves_no_empty_file(box, tasks):
    (box.user_home / "data.csv").write_text("rows")
    tasks.run("touch ~/kept")
    assert execute(box, 1, "cat ~/data.csv", "--ro", "../data.csv") == "rows"
    assert execute(box, 1, "ls ~") == "kept\nproject\n"


def test_a_program_in_the_tasks_home_can_be_run(box, tasks):
    tasks.run("printf '#!/bin/sh\\necho ran' >~/tool; chmod +x ~/tool")
    assert box.cli("exec", 1, "--", box.user_home / "tool").stdout == "ran\n"
