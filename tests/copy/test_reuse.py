"""A copy serves one worker after another, and each finds the user's folder as it is then."""

import pytest

from tests.support.copies import COMMIT, default_only, many

pytestmark = pytest.mark.usefixtures("repo")

EVERYTHING = (
    "find . -name .git -prune -o -printf '%p %M %l\\n' -type f -exec cksum {} + | LC_ALL=C sort"
)
SCENE = f"""mkdir -p a/b/c d/empty data.log/in node_modules/small; echo 1 >a/b/c/one; echo 2 >d/two
    ln -s two d/link; {COMMIT} more; echo 3 >data.log/in/three; echo 4 >node_modules/small/four
    git init -q inner; echo 5 >inner/five; {many("sub/node_modules")}"""
CHANGES = [
    # The size and the time stay as they were.
    "cp -p d/two /tmp/t$$; echo 9 >d/two; touch -r /tmp/t$$ d/two; rm /tmp/t$$; ln -sfn x d/link",
    "chmod 700 a/b d/empty; chmod +x a/b/c/one; chmod 600 data.log/in/three; touch a/b/c/x.log",
    "mv a t; mv d a; mv t d; mkdir -p new/empty; rm -r data.log/in; echo 1 >node_modules/small/x",
    "rm -r a gone; echo file >a; mkdir gone; ln lines hard.log; rm -r sub/node_modules inner",
]


def warm_copies(box):
    return [path.stat().st_ino for path in box.home.glob("copies/*/work")]


@default_only
@pytest.mark.usefixtures("either_way")
def test_no_task_finds_what_another_left(box, sh, start, inside):
    sh(SCENE)
    expected = sh(EVERYTHING)
    first = None
    extra = "mkfifo pipe; git init -q sub; touch sub/node_modules/x; chmod 0 a/b/c; chmod 500 ."
    for change in (*CHANGES, extra):
        script = f"{EVERYTHING}; {change}; git commit -qm left --allow-empty; exit 7"
        worker = box.finish(argv=["bash", "-ec", script], **start)
        assert box.cli("logs", worker["id"]).stdout == expected
        assert worker["exit_code"] == 7
        assert warm_copies(box) == (first := first or warm_copies(box)) != []
    assert inside(f"{EVERYTHING}; git log -1 --format=%s") == f"{expected}more\n"


def test_no_task_misses_an_edit_of_the_users(box, sh, inside, as_it_is):
    sh(SCENE)
    later = f"{many('data.log')}; echo d >>.gitignore; rm -r node_modules; echo 6 >node_modules"
    for change in (*CHANGES, later):
        box.stdout("true", snapshot=True)
        sh(change)
        assert inside(EVERYTHING, **as_it_is) == sh(EVERYTHING)


@default_only
def test_a_follow_up_has_the_users_folder_and_what_the_task_holds(box, sh, agent, changed):
    agent("echo 21 >>lines; echo held >.envrc; rm gone", setup="mkdir -p node_modules/tool")
    assert sh("git status -s") == ""
    sh(f"sed -i 1s/.*/mine/ lines; {COMMIT} second; echo draft >notes")
    seen = agent("sed -n '1p;$p' lines; cat notes .envrc; git log -1 --format=%s; git status -s")
    assert seen["report"] == "mine\n21\ndraft\nheld\nsecond\n D gone\n M lines\n?? .envrc\n?? notes"
    assert changed() == {"lines", ".envrc", "gone"}


@default_only
@pytest.mark.parametrize("filler", ["true", many("data.log")], ids=["copied", "shared"])
def test_a_follow_up_has_both_sides_changes_to_an_ignored_folder(box, sh, agent, filler):
    sh(f"""mkdir -p data.log/{{in,old}}; {filler}; cd data.log
        for name in edited removed in/mine in/lost old/a; do echo old >$name; done""")
    show = "cd data.log; grep -r '[a-z]' . | sort; ls -d */"
    agent(
        "cd data.log; echo task >edited; rm -r removed old; echo task >in/result",
        setup="mkdir -p data.log/made/empty; echo built >>data.log/in/tool",
    )
    assert box.cli("files", 1, "data.log/in/mine").stdout == "old\n"
    assert box.cli("files", 1, "data.log/removed", code=None).stdout == ""
    box.cli("apply", 1, "data.log/in/result")
    for turn in ("first", "second"):
        sh(f"cd data.log; rm -f in/lost; echo {turn} | tee in/mine in/result added")
        assert agent(f"test -d data.log/made/empty; {show}")["report"].split() == [
            *(f"./added:{turn}", "./edited:task", f"./in/mine:{turn}", f"./in/result:{turn}"),
            *("./in/tool:built", "in/", "made/"),
        ]


@default_only
def test_what_a_set_up_installed_lasts_when_the_users_folder_grows_or_shrinks(sh, agent):
    sh("mkdir node_modules; echo small >node_modules/users")
    agent("true", setup="echo once >>node_modules/tool")
    sh(many("node_modules"))
    assert agent("cd node_modules; cat tool users 7; rm 7")["report"] == "once\nsmall\n7"
    sh("rm node_modules/[0-9]*")
    assert agent("ls node_modules")["report"] == "tool\nusers"
    sh("rm -r node_modules")
    assert agent("cat node_modules/tool")["report"] == "once"
