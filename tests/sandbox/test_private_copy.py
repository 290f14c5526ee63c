"""A private copy at the project's path, as an overlay and as a plain folder."""

import contextlib
import json
import os
import subprocess

import pytest

from agent_box.core.host.layers import make_whiteout
from agent_box.core.sandbox import PrivateCopy, Sandbox, can_overlay
from agent_box.text.messages import for_terminal
from agent_box_protocol.errors import BoxError
from tests.support import drives

caseless = drives.caseless


@pytest.fixture
def plain(box, repo, host, put):
    """A copy with no mask. The user's `web/.venv` is shared, and their `.env` stays out."""
    put("project/.env")
    put("project/web/.venv/bin/tool", "#!/bin/sh\necho tool\n")
    task = box.home / "workers/1"
    host(f"git clone -q . {task}/work")
    host("mv work/.git git; mkdir work/sub work/web; echo copy >work/file", cwd=task)
    top = str(repo)
    return PrivateCopy(top, f"{task}/work", top, f"{task}/git", shared=[f"{top}/web/.venv"])


@pytest.fixture
def layered(box, plain):
    mask, work = box.home / "workers/1/mask", box.home / "workers/1/overlay"
    (mask / "web").mkdir(parents=True)
    work.mkdir()
    for name in (".env", ".git", "file", "sub", "data"):
        make_whiteout(f"{mask}/{name}")
    return plain._replace(mask=str(mask), work=str(work))


@pytest.fixture(params=["plain", "layered"])
def copy(request):
    return request.getfixturevalue(request.param)


def test_the_copy_takes_the_projects_place(box, copy, inside, host):
    script = "pwd; cat ../file; echo new >made; git config a.b c; ls -A ..; ../web/.venv/bin/tool"
    seen = inside(script, copy=copy, cwd=f"{box.project}/sub")
    assert seen.split() == [f"{box.project}/sub", "copy", ".git", "file", "sub", "web", "tool"]
    assert host(f"cat {copy.source}/sub/made file; git config a.b || :") == "new\none\n"


@pytest.mark.parametrize("name", ["sub", "web"])
def test_only_a_subfolder_and_git_are_writable(box, copy, inside, host, name):
    folder = f"{box.project}/{name}"
    script = """echo new >made; git add made; git commit -qm made; ../web/.venv/bin/tool
        touch ../file 2>/dev/null || ls -A .."""
    seen = inside(script, copy=copy._replace(writable=folder), cwd=folder)
    assert seen.split() == ["tool", ".git", "file", "sub", "web"]
    assert host(f"cat {copy.source}/{name}/made; git log --format=%s") == "new\nfirst\n"
    assert not os.path.exists(f"{folder}/made")


def test_an_overlay_can_be_tried(box, plain, monkeypatch):
    monkeypatch.setenv("PATH", box.env["PATH"])
    before = os.listdir(box.home)
    assert can_overlay(str(box.project), str(box.home))
    assert os.listdir(box.home) == before
    assert not can_overlay(str(box.user_home), str(box.home))
    assert not can_overlay("/dev", str(box.home))  # It contains mounts.
    assert not can_overlay(f"{box.project}/absent", str(box.home))


@pytest.mark.root
def test_a_drive_that_ignores_case_cannot_be_masked(box, layered, inside, caseless):
    (caseless / ".env").write_text("secret\n")
    top = str(caseless)
    copy = PrivateCopy(top, layered.source, top, mask=layered.mask, work=layered.work)
    assert inside("test ! -e .env; cat .ENV", copy=copy, cwd=top) == "secret\n"
    assert not can_overlay(top, str(box.home))


def test_a_named_path_in_the_project_is_the_users_own(box, copy, inside, put, spec):
    data = put("project/data/set", "rows\n")
    assert inside("cat data/set", copy=copy, ro=[str(data.parent)]) == "rows\n"
    inside("echo more >>data/set", copy=copy, rw=["data"])
    assert data.read_text() == "rows\nmore\n"
    with pytest.raises(BoxError, match="copy is at that path"):
        Sandbox(spec(copy=copy, ro=[str(box.project)]))


def test_the_users_folder_survives_whatever_a_worker_deletes(box, layered, inside, host):
    before = host("find . -type f | sort | xargs cksum")
    script = """echo 2 >web/.venv/bin/tool; cat web/.venv/bin/tool; mv sub moved; rm -rf web/.venv
        mkdir web/.venv; rm -rf .git/objects"""
    assert inside(script, copy=layered) == "2\n"
    assert inside("ls -A web/.venv; ls", copy=layered) == "file\nmoved\nweb\n"
    assert host("find . -type f | sort | xargs cksum") == before


def test_a_subfolder_of_a_shared_folder_is_writable(box, layered, inside, host):
    folder = f"{box.project}/web/.venv/bin"
    script = "./tool; echo new >tool; touch ../x 2>/dev/null || cat tool"
    assert inside(script, copy=layered._replace(writable=folder), cwd=folder) == "tool\nnew\n"
    assert host("web/.venv/bin/tool") == "tool\n"


@pytest.mark.parametrize("name", ["", "/sub"])
def test_odd_characters_in_every_path_beside_a_cache(box, inside, put, name):
    odd = "a,b:c\\ \"d' =$e\n项"
    top = put(f"{odd}/sub/big/data", "shared\n").parents[2]
    put(".cache/uv/wheel", "cached\n")
    task = box.home / "workers" / odd
    for folder in ("work/sub", "mask", "overlay"):
        (task / folder).mkdir(parents=True)
    copy = PrivateCopy(
        str(top), f"{task}/work", f"{top}{name}", None, f"{task}/mask", f"{task}/overlay"
    )
    script = ": uv; echo more | tee -a sub/big/data ~/.cache/uv/wheel; cat ~/.cache/uv/wheel; id -u"
    assert inside(script, copy=copy, cwd=str(top)).split() == [
        "more",
        "cached",
        "more",
        str(os.getuid()),
    ]
    assert (task / "work/sub/big/data").read_text() == "shared\nmore\n"
    assert (top / "sub/big/data").read_text() == "shared\n"


def test_with_no_overlay_shared_paths_are_read_only_and_covered(box, plain, inside, put, link):
    secret, large = put("project/web/.venv/.env"), put("project/large", "large\n")
    replaced = link("project/replaced", put("private/file").parent)
    copy = plain._replace(
        shared=[*plain.shared, str(large), str(replaced), f"{box.project}/gone"],
        covered={str(secret): "KEY=\n", f"{secret}.gone": ""},
    )
    script = "cat web/.venv/.env large; touch web/.venv/x 2>/dev/null || ls . web/.venv -A"
    assert inside(script, copy=copy).split() == [
        *("KEY=", "large", ".:", ".git", "file", "large", "sub", "web", "web/.venv:", ".env", "bin")
    ]
    assert sorted(os.listdir(secret.parent)) == [".env", "bin"]


def test_a_shared_venv_finds_its_interpreter(box, copy, inside, put, link):
    python = put("pythons/3/bin/python3", "#!/bin/sh\necho python\n")
    put("pythons/3/lib/python3.12/os.py")
    put("project/web/.venv/pyvenv.cfg", f"home = {python.parent}\n")
    link("project/web/.venv/bin/python", python)
    assert inside("web/.venv/bin/python", copy=copy) == "python\n"


def test_the_survey_misses_what_the_layers_hide(box, layered, inside, put, spec):
    put("project/data/tool", "#!/bin/sh\n")
    Sandbox(spec("web/.venv/bin/tool", copy=layered))
    inside("rm -r web/.venv; mkdir web/.venv", copy=layered)
    for program in ("data/tool", "web/.venv/bin/tool"):
        with pytest.raises(BoxError, match="No such program"):
            Sandbox(spec(program, copy=layered))


def test_a_named_path_that_a_worker_deleted_can_be_shown(box, layered, inside):
    inside("rm -r web/.venv", copy=layered)
    assert inside("web/.venv/bin/tool", copy=layered, ro=["web/.venv/bin"]) == "tool\n"
    assert inside("find web/.venv -type f", copy=layered) == ""


def test_no_mount_point_is_made_through_a_workers_link(box, copy, inside, put):
    put("project/data/set/rows")
    inside(f"ln -s {box.user_home} data", copy=copy)
    with pytest.raises(BoxError, match="a link or a file of another kind"):
        inside("true", copy=copy, ro=["data/set"])
    assert not (box.user_home / "set").exists()


@pytest.mark.parametrize("writable", ["code", "code/main", "code/sibling"])
def test_no_writable_folder_opens_the_users_repository(box, plain, host, inside, writable):
    code = box.user_home / "code"
    host(f"git clone -q . {code}/main")
    host("git worktree add -q ../linked; git worktree add -q ../sibling", cwd=code / "main")
    top = f"{code}/linked"
    copy = PrivateCopy(top, plain.source, top, plain.git_dir)
    script = f"""echo new >file; touch {box.user_home}/{writable}/made
        touch {code}/main/.git/x {code}/main/.git/logs/refs/heads/x 2>/dev/null || :"""
    inside(script, copy=copy, cwd=top, rw=[f"~/{writable}"])
    assert host("cat linked/file; find . -name x", cwd=code) == "one\n"


def test_a_copys_git_file_opens_no_repository_of_the_users(box, plain, host, inside):
    linked = str(box.user_home / "linked")
    host(f"git worktree add -q {linked} && cp {linked}/.git {plain.source}/")
    where = {"copy": PrivateCopy(linked, plain.source, linked), "cwd": linked}
    assert inside(f"test -e {box.project}/.git || echo absent", **where) == "absent\n"


def test_a_subfolder_alone_gets_the_instructions_above_it(box, plain, inside, put, spec):
    put("project/AGENTS.md", "rules\n")
    top = f"{box.project}/web"
    copy = PrivateCopy(top, f"{plain.source}/web", top, subfolder_of=str(box.project))
    state = {f"{box.user_home}/.agent": str(put("state/file").parent)}
    where = {"copy": copy, "cwd": top, "state": state, "repo": True}
    assert inside("cat ../AGENTS.md; ls -A ..", **where) == "rules\n.git\nAGENTS.md\nweb\n"
    assert ["--no-repo" in for_terminal(it) for it in Sandbox(spec(**where)).warnings] == [True]


def test_an_old_copy_is_shown_at_its_own_place(plain, inside):
    copy = PrivateCopy(plain.source, plain.source, plain.source, plain.git_dir)
    script = "git commit -qam second; git config a.b c; ls .."
    assert inside(script, copy=copy, cwd=plain.source, own_cwd=True) == "work\n"


def test_a_rehearsal_explains_and_refuses_and_changes_nothing(box, repo, host, put, spec):
    top, folder, home = str(repo), str(put("project/sub/file").parent), str(box.user_home)
    before = host("find .")
    explained = Sandbox(spec(copy=PrivateCopy(top, top, folder), cwd=folder)).explain()
    assert (explained["write"], top in explained["read"]) == ([folder], True)
    assert host("find .") == before
    with pytest.raises(BoxError, match="whole home folder"):
        Sandbox(spec(copy=PrivateCopy(home, home, home), cwd=home))
    other = str(put("other/file").parent)
    with pytest.raises(BoxError) as refusal:
        Sandbox(spec(copy=PrivateCopy(other, other, other), cwd=other, repo=True))
    assert "needs a git repository" in for_terminal(refusal.value.message)


def test_the_explanation_names_the_copy_and_what_is_shared(box, copy, spec):
    explained = Sandbox(spec(copy=copy)).explain()
    assert (explained["write"], explained["views"]) == ([copy.path], copy.shared)


@pytest.mark.parametrize("watch_copy", [False, True])
def test_the_mounts_pass_their_check_and_git_files_are_sought_on_request(copy, spec, watch_copy):
    sandbox = Sandbox(spec("git", "init", "-q", "sub", copy=copy, watch_copy=watch_copy))
    status, status_for_bwrap = os.pipe()
    with contextlib.closing(sandbox), open(status) as reports, open(status_for_bwrap, "wb"):
        argv, descriptors = sandbox.command('echo; read _; exec "$@"', status_for_bwrap)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(argv, env={}, pass_fds=descriptors, **pipes) as process:
            assert process.stdout.readline()
            sandbox.verify_mounts(json.loads(reports.readline())["child-pid"])
    assert [f"{copy.source}/sub/.git" in it for it in sandbox.git_warnings()] == (
        [True] if watch_copy else []
    )


def test_a_bare_sandbox_has_nothing_of_the_users(box, repo, inside):
    box.script("mine", "true")
    assert inside("command -v mine; git config user.name").endswith("Ada Lovelace\n")
    assert inside("command -v mine || git config user.name || :", carry="nothing") == ""
