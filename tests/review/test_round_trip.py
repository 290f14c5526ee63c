"""Random trees and edits: `undo` gives the tree before, and `apply` the tree after."""

import os
import random
import shlex
import stat
import subprocess

import pytest

NAMES = ["a", "b", "c d", "-rf", "git~1", ".GIT", "文件", "new\nline", "*", "\udcff", "x.log"]
# An ignored folder is never applied, so only files keep that name.
NO_IGNORED_FOLDER = "find . -name x.log -type d -prune -exec rm -r {} +"


def tree(top):
    """Every name, mode and byte, with the folders. Of a `.git`, only that it is there."""
    found = {}
    for folder, subfolders, files in os.walk(top):
        subfolders[:] = [name for name in subfolders if name != ".git"]
        for path in (os.path.join(folder, name) for name in subfolders + files):
            mode = os.lstat(path).st_mode
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            else:
                content = os.readlink(path) if stat.S_ISLNK(mode) else None
            found[os.path.relpath(path, top)] = mode, content
    return found


def random_edits(rng, count, names):
    """A script in which each line may fail, since it does not know what the last one left."""

    def path():
        return shlex.quote("./" + "/".join(rng.choices(names, k=rng.randint(1, 3))))

    def line():
        one, other, word = path(), path(), rng.randbytes(4).hex()
        room = f'mkdir -p "$(dirname {one})";'
        return rng.choice(
            [
                f"{room} seq {rng.randint(0, 30)} >{one}",
                f"{room} printf '\\0\\377{word}' >{one}",
                f"[ -L {one} ] || echo {word} >>{one}",
                f"{room} ln -sfn {rng.choice(['/nowhere', 'missing', word])} {one}",
                f"[ -f {one} ] && chmod {rng.choice(['600', '755', '640', '700'])} {one}",
                f"[ -d {one} ] && chmod {rng.choice(['700', '750'])} {one}",
                f"mv -T {other} {one}",
                f"rm -rf {one}",
                f"rm -rf {one}; mkdir -p {one}; echo {word} >{one}/inner",
                f"rm -rf {one}; echo {word} >{one}",
                f"mkdir -p {one}",
                f"echo {word} >nested/{word[0]}; rm -f nested/{word[1]}",
            ]
        )

    return os.fsencode("\n".join(line() for _ in range(count)) + "\ntrue\n")


@pytest.mark.parametrize("kind", ["snapshot", "worktree"])
def test_there_and_back(box, sh, repo, kind):
    for seed in range(8):
        rng, top = random.Random(seed), box.user_home / f"tree-{seed}"
        # A clone is made by git, which takes no such names. The worker still makes them.
        names = NAMES if kind == "snapshot" else [n for n in NAMES if "git" not in n.lower()]
        sh(f"git init -q {top}; mkdir {top}/nested; seq 9 | tee {top}/mine >{top}/nested/1")
        scene = random_edits(rng, 40, names)
        if kind == "worktree":
            scene += b"find . -name .git -prune -o -type d -empty -exec touch {}/keep \\;\n"
            scene += b"chmod -R go=u-w .; git add -A; git commit -qm scene\n"
        subprocess.run(["bash"], input=scene, cwd=top, env=box.env, stderr=subprocess.DEVNULL)
        sh("git init -q nested", top)
        if kind == "snapshot":
            sh(
                f"echo '*.log' >.git/info/exclude; {NO_IGNORED_FOLDER}",
                top,
            )
        before = tree(top)
        script = box.root / "edits"
        tidy = NO_IGNORED_FOLDER.encode() * (kind == "snapshot")
        script.write_bytes(random_edits(rng, 40, NAMES) + tidy)
        worker = box.finish(
            argv=["bash", str(script)], cwd=str(top), ro=[str(script)], **{kind: True}
        )
        after = tree(worker["cwd"])
        assert after != before, seed
        sh("echo edited >>mine; echo new >unrelated", top)
        mine = {name: found for name, found in tree(top).items() if name in ("mine", "unrelated")}
        steps = [("task.undo", before), ("task.apply", after)] * 2
        for method, expected in steps[kind == "worktree" :]:
            box.call(method, id=worker["id"])
            assert tree(top) == expected | mine, (seed, method)
