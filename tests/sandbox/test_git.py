import pytest

from agent_box.core.host.git_config import entries

COMMIT = "echo more >>file && git add file && git commit -qm second"
AUTHOR = "git log -1 --format='%s: %an <%ae>'"
BY_ADA = "second: Ada Lovelace <ada@example.com>\n"


@pytest.fixture
def submodule(repo, host):
    host("git clone -q . ../library")
    host("git -c protocol.file.allow=always submodule -q add ../library libs/one")
    host("git commit -qm submodule")
    return repo / "libs/one"


@pytest.fixture
def linked(repo, host):
    host("git worktree add -q ../linked")
    return repo.parent / "linked"


def succeeding(box, attempts, **params):
    script = "".join(f"({it}) >/dev/null 2>&1 && echo {n}\n" for n, it in enumerate(attempts))
    return [attempts[int(n)] for n in box.stdout(script + "true", **params).split()]


def test_a_commit_carries_the_users_identity_and_no_credential_helper(box, repo, host):
    host("git config --global credential.helper store; git config --global alias.st status")
    worker = box.finish(COMMIT)
    assert (worker["state"], worker["warnings"]) == ("done", [])
    assert host(AUTHOR) == BY_ADA
    settings = box.stdout("git config --global --list")
    assert settings == "user.name=Ada Lovelace\nuser.email=ada@example.com\nalias.st=status\n"


def test_a_repositorys_own_identity_wins(box, repo, host):
    host("git config user.email work@example.com")
    assert box.stdout(f"{COMMIT} && {AUTHOR}") == "second: Ada Lovelace <work@example.com>\n"


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff[User]\r\n\tName = "A \\"B\\" \\\\ #c" ; note\r\n\temail=a@b # note\r\n',
        "[user] name = 李\\\n 雷\n[user.x]\nname = no\n# name = no\n",
        "[user]\nname = first\nemail = a@b\n[include]\npath = more\n",
        '[user]\nname = first\n[includeIf "gitdir:~/project/"]\npath = ~/more\n',
        '[user]\nname = first\n[includeIf "gitdir/i:PROJECT/"]\npath = more\n',
        '[user]\nname = first\n[includeIf "gitdir:~/other/"]\npath = more\n',
        '[alias]\nx = "[user] name = no"\n[user]\nname = yes\n',
    ],
)
def test_the_identity_is_read_as_git_reads_it(box, repo, host, put, text):
    put(".gitconfig", text)
    put("more", "[user]\nname = included\n")
    put(".config/git/config", "[user]\nemail = xdg@example.com\n")
    ask = "git config user.name; git config user.email"
    assert box.stdout(ask) == host(ask)


def test_a_hostile_config_is_read_in_one_pass():
    text = "a" * 500_000 + "\n[" + "b" * 500_000 + '\nk="' + "\\" * 1001
    assert [key for key, _ in entries(text)] == [".k"]


@pytest.mark.fault(27)
def test_a_commit_in_a_linked_worktree(box, repo, linked, host):
    worker = box.finish(f"{COMMIT} && test ! -e ../project/file", cwd=str(linked))
    assert (worker["state"], worker["warnings"]) == ("done", [])
    assert host(f"{AUTHOR} linked") == BY_ADA
    assert (repo / "file").read_text() == "one\n"
    assert host("git status --porcelain") == ""


@pytest.mark.parametrize("start", ["superproject", "submodule"])
def test_a_commit_in_a_submodule(box, repo, submodule, host, start):
    cwd = repo if start == "superproject" else submodule
    worker = box.finish(f"cd {submodule} && {COMMIT}", cwd=str(cwd))
    assert (worker["state"], worker["warnings"]) == ("done", [])
    assert host(AUTHOR, cwd=submodule) == BY_ADA


def test_a_subfolder_sees_no_history_until_the_repository_is_added(box, repo, host):
    (repo / "part").mkdir()
    assert succeeding(box, ["git log", "cat ../file"], cwd=f"{repo}/part") == []
    attempts = [COMMIT, "touch ../.git/hooks/x"]
    assert succeeding(box, attempts, cwd=f"{repo}/part", rw=[str(repo)]) == [COMMIT]


def test_hooks_config_and_the_git_folder_stay_as_they_are(box, repo, submodule, host):
    attempts = [
        "touch .git/hooks/pre-commit",
        "echo >>.git/config",
        "git remote add origin ../library",
        "touch .git/modules/libs/one/hooks/pre-commit",
        "git -C libs/one config a.b c",
        "echo >>libs/one/.git",
        *(
            f"mv {path} {path}.old && mv {path}.old {path}"
            for path in (".git", ".git/hooks", ".git/config", ".git/modules", "libs", "libs/one")
        ),
    ]
    assert succeeding(box, attempts) == []
    host(" && ".join(attempts))


def test_a_linked_worktrees_pointers_stay_as_they_are(box, repo, linked, host):
    own = f"{repo}/.git/worktrees/linked"
    targets = (".git", f"{own}/commondir", f"{repo}/.git/config", f"{repo}/.git/hooks/x")
    attempts = [*(f"echo >>{path}" for path in targets), f"mv {own} {own}.old"]
    assert succeeding(box, attempts, cwd=str(linked)) == []
    host(" && ".join(attempts), cwd=linked)


def test_rw_lifts_the_guard_on_config_and_the_change_is_flagged(box, repo):
    worker = box.finish("git remote add origin elsewhere", rw=[f"{repo}/.git/config"])
    assert worker["state"] == "done"
    assert f"{repo}/.git/config was" in worker["warnings"][0]


@pytest.mark.parametrize(
    "plant",
    [
        "echo gitdir: ~/project/.git >.git",
        "echo gitdir: ~/project/.git/worktrees/linked >.git",
        "echo gitdir: ~/project/.git/modules/libs/one >.git",
        "ln -s ~/project/.git .git",
        "mkdir .git && echo ~/project/.git >.git/commondir",
        "mkdir .git && ln -s ~/project/.git/config ~/project/.git/hooks .git",
    ],
)
def test_a_planted_pointer_opens_no_other_repository(box, repo, submodule, linked, plant):
    other = box.user_home / "other"
    other.mkdir()
    assert box.finish(plant, cwd=str(other))["warnings"]
    assert succeeding(box, ["ls ~/project"], cwd=str(other)) == []


@pytest.mark.parametrize(
    ("plant", "flagged"),
    [
        ("echo ../elsewhere >.git/commondir", ".git/commondir"),
        ("touch .git/config.worktree", ".git/config.worktree"),
        ("echo .. >.git/worktrees/linked/commondir", ".git/worktrees/linked/commondir"),
        ("git init -q deep/er", "deep/er/.git"),
        ("mkdir a && echo gitdir: x >a/.git && touch -d 2001-01-01 a/.git", "a/.git"),
        ("git init -q --bare bare", "bare/config"),
        ("git -C vendored config core.fsmonitor x", "vendored/.git"),
        ("mkdir b && mv vendored/.git b", "b/.git"),
    ],
)
def test_ways_around_the_guards_are_flagged(box, repo, linked, host, plant, flagged):
    host("git clone -q . vendored")
    box.finish("true")  # lets the clock that stamps files move on
    assert box.finish(f"cd vendored && {COMMIT}")["warnings"] == []
    (warning,) = box.finish(plant)["warnings"]
    assert warning.startswith(f"{repo}/{flagged} was created or changed")


def test_hooks_that_did_not_exist_are_flagged(box, repo, host):
    host("rm -r .git/hooks")
    (warning,) = box.finish("mkdir .git/hooks && touch .git/hooks/pre-commit")["warnings"]
    assert ".git/hooks/pre-commit" in warning


def test_a_worktree_added_on_the_host_meanwhile_is_not_flagged(box, repo, host):
    worker = box.start("mkfifo go && echo up && cat go")
    box.await_output(worker, "up")
    host("git worktree add -q ../meanwhile && echo >go")
    assert box.call("worker.wait", id=worker)["warnings"] == []
