"""Git inside does what the user's git does, and has nothing to log in or sign with."""

import pytest

from agent_box.core.sandbox import PrivateCopy, Sandbox

COMMIT = "git add -A; git commit -qm work"
EVERYTHING = "git config --list; env; grep -rsD skip . ~ --exclude-dir=project || :"


@pytest.mark.parametrize(
    "condition",
    ["gitdir:~/project/", "onbranch:main", "hasconfig:remote.*.url:https://git.test/company/**"],
)
def test_every_kind_of_include_is_resolved_for_this_project(repo, host, inside, put, condition):
    put("work", "[user]\nemail = work@example.com\n")
    put("other", "[user]\nemail = hush@example.com\n")
    host(f"git config --global 'includeIf.{condition}.path' work")
    host("git config --global 'includeIf.gitdir:~/elsewhere/.path' other")
    host("git remote add origin https://git.test/company/project")
    assert inside("git config user.email") == "work@example.com\n"
    assert "hush" not in inside(EVERYTHING)


@pytest.mark.parametrize(
    ("condition", "pwd", "cwd"),
    [
        ("gitdir:team/", "src/team", "project"),
        ("gitdir:team/", "src/team/sub", "project/sub"),
        ("gitdir:team/", "", "src/team"),
        ("gitdir:~/src/team/", "", "project"),
        ("gitdir:~/src/team/.git", "alias", "project"),
        ("gitdir/i:~/SRC/Team/**", "", "project"),
        ("gitdir:~/project/", "src/team", "project"),
    ],
)
def test_an_include_may_name_the_project_through_a_link(
    box, repo, host, inside, put, link, condition, pwd, cwd
):
    link("src/team", repo), link("alias", repo), put("project/sub/file")
    put("work", "[user]\nname = Team\n")
    put("other", "[user]\nname = Other\n"), link("elsewhere", put("far/file").parent)
    host(f"git config --global 'includeIf.{condition}.path' work")
    host("git config --global 'includeIf.gitdir:~/elsewhere/.path' other")
    where = {"cwd": f"{box.user_home}/{cwd}", "locations": {"PWD": f"{box.user_home}/{pwd}"}}
    assert inside("git config user.name", **where) == "Team\n"


def test_the_clients_pwd_decides_an_include_and_stays_outside(box, repo, host, put, link):
    put("work", "[user]\nname = Team\n")
    host("git config --global includeIf.gitdir:team/.path work")
    script, through_link = "git config user.name; printenv PWD", {"PWD": str(link("team", repo))}
    assert box.stdout(script, client_env=box.env | through_link) == f"Team\n{repo}\n"
    assert box.stdout(script) == f"Ada Lovelace\n{repo}\n"


def test_a_change_of_branch_or_of_an_included_file_is_noticed(repo, host, inside, put):
    host("git config --global includeIf.onbranch:release.path later")
    assert inside("git config user.name") == "Ada Lovelace\n"
    put("later", "[user]\nname = Release\n")
    assert inside("git config user.name") == "Ada Lovelace\n"
    host("git switch -qc release")
    assert inside("git config user.name") == "Release\n"


def test_a_new_repository_and_a_clone_get_the_settings_of_their_place(box, repo, host, inside, put):
    put("work/identity", "[user]\nname = Work\n")
    host("git config --global 'includeIf.gitdir:~/work/.path' work/identity; mkdir ../work/new")
    new = f"{box.user_home}/work/new"
    assert inside("git init -q; git config user.name", cwd=new) == "Work\n"
    host(f"git clone -q . {box.home}/workers/1/work")
    clone = PrivateCopy(new, f"{box.home}/workers/1/work", new)
    assert inside("git config user.name", cwd=new, copy=clone) == "Work\n"


@pytest.mark.parametrize("folder", [".config", "moved"])
def test_the_global_ignore_and_attributes_files_apply(box, repo, host, inside, put, folder):
    put(f"{folder}/git/ignore", ".envrc\n")
    put(f"{folder}/git/attributes", "*.txt text\n")
    put(f"{folder}/git/credentials", "https://ada:hush@git.test\n")
    put("project/.envrc"), put("project/notes.txt", "line\r\n")
    locations = {"XDG_CONFIG_HOME": f"{box.user_home}/{folder}"}
    assert "hush" not in inside(f"{COMMIT}; {EVERYTHING}", locations=locations)
    assert host("git ls-files; git cat-file -s HEAD:notes.txt") == "file\nnotes.txt\n5\n"


def test_behaviour_arrives_and_no_credential_does(repo, host, inside, spec):
    carried = {
        "alias.st": "status",
        "alias.lg": '!git log --format="%h \\"%s\\"" # newest',
        "core.autocrlf": "input",
        "init.defaultbranch": "trunk",
        "pull.rebase": "true",
        "url.https://mirror.test/.insteadof": "https://git.test/",
    }
    left_out = {
        "credential.helper": "!echo password=hush",
        "http.extraheader": "X-Mine: hush",
        "http.https://git.test.extraheader": "X-Mine: hush",
        "http.proxy": "http://ada:hush@proxy.test",
        "url.https://ada:hush@git.test/.insteadof": "https://git.test/",
        "url.https://hush@git.test/.insteadof": "https://git.test/",
        "url.git@hush.test:.insteadof": "https://git.test/",
        "alias.ship": "!curl -H 'Authorization: hush' https://ci.test",
        "alias.up": "!GITHUB_TOKEN=hush gh pr create",
        "github.mine": "hush",
        "sendemail.smtppass": "hush",
        "lfs.url": "https://ada:hush@lfs.test",
        "core.sshcommand": "ssh -i hush",
        "user.signingkey": "hush",
        "commit.gpgsign": "true",
    }
    for key, value in (carried | left_out).items():
        host('git config --global "$KEY" "$VALUE"', KEY=key, VALUE=value)
    seen = inside(f"echo two >file; {COMMIT}; {EVERYTHING}")
    assert [key for key, value in carried.items() if f"{key}={value}\n" not in seen] == []
    told = Sandbox(spec()).explain()
    assert "hush" not in seen + str(told)
    assert "git: credential.helper" in told["left_out"]


def test_a_large_file_goes_to_lfs(repo, host, inside):
    host("git lfs install && git lfs track '*.bin'")
    assert inside(f"seq 999 >big.bin; {COMMIT}; rm big.bin; git checkout -q .; wc -l <big.bin") == (
        "999\n"
    )
    assert host("git cat-file -p HEAD:big.bin").startswith("version https://git-lfs")
    host("git lfs fsck")


def test_a_filter_in_home_comes_alone(repo, host, inside, put):
    put("dotfiles/strip", "#!/bin/sh\ntr -d 0-9\n"), put("dotfiles/keys", "hush")
    host("git config --global filter.strip.clean '~/dotfiles/strip'")
    put("project/.gitattributes", "*.nb filter=strip\n")
    seen = inside(f"echo a1 >x.nb; {COMMIT}; rm x.nb; git checkout -q .; cat x.nb; {EVERYTHING}")
    assert seen.startswith("a\n")
    assert "hush" not in seen


@pytest.mark.parametrize(
    ("scope", "command"),
    [
        ("--global", "sed -f $HOME/rules"),
        ("--local", "sed -f $HOME/rules"),
        ("--global", "API_KEY=hush sed s/raw/clean/"),
    ],
)
def test_a_filter_that_cannot_run_stops_the_commit(repo, host, inside, put, scope, command):
    put("rules", "s/raw/clean/\n"), put("project/.gitattributes", "*.nb filter=strip\n")
    put("project/x.nb", "raw\n")
    host(f"git config {scope} filter.strip.clean '{command}'")
    said = inside(f"git add x.nb 2>&1 || echo refused; {EVERYTHING}")
    assert "refused" in said
    assert "hush" not in said
    assert host("git ls-files; git add x.nb; git cat-file -p :x.nb") == "file\nclean\n"


@pytest.mark.parametrize("folder", [".githooks", ".config/git"])
def test_the_users_hooks_run_without_the_secrets_beside_them(repo, host, inside, put, folder):
    put(f"{folder}/commit-msg", '#!/bin/sh\necho checked >>"$1"\n')
    put(f"{folder}/.env", "hush"), put(".config/git/credentials", "hush")
    host(f"git config --global core.hooksPath '~/{folder}'")
    assert "hush" not in inside(f"echo two >file; {COMMIT}; {EVERYTHING}")
    assert host("git log -1 --format=%s") == "work checked\n"


def test_a_repositorys_own_settings_bring_nothing_in(repo, host, inside, put):
    private = put("private", "[user]\nname = hush\n")
    host("git config --global includeIf.onbranch:x.path none")
    host(f"git config core.excludesFile {private}; git config include.path {private}")
    assert "hush" not in inside(EVERYTHING)


def test_settings_that_git_cannot_read_are_a_warning(box, repo, put):
    put(".gitconfig", "[user\n")
    assert "bad config line 1" in box.finish("true")["warnings"][0]
