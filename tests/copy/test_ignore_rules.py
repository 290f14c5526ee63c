"""A new file is among a task's changes exactly when git does not ignore it."""

import os
import random
import subprocess

import pytest

from tests.support.copies import COMMIT

pytestmark = pytest.mark.usefixtures("repo")

FOLDERS = ["a", "b", "ab", "a.d", "A"]
FILES = ["x", "y.c", "X.C", "ax", "#n", "!n", "s p", "t ", "[x]", "*", ":m", "é", "b.d"]
PARTS = [*FOLDERS, *FILES, "*", "**", "*.c", "?", "a*", "[a-b]", "[!a]*", "*.[cd]", "[[:upper:]]*"]
PARTS += [r"\#n", r"\!n", r"t\ ", r"\[x]", r"\*", "a**", "***", "["]
RULE_SETS = 80


def some_rules(rng):
    def rule():
        body = "/".join(rng.choices(PARTS, k=rng.choice([1, 1, 1, 2, 2, 3])))
        return rng.choice(["", "", "/", "!", "!/", "**/"]) + body + rng.choice(["", "", "/", "/**"])

    return rng.choice(["\n", "\r\n"]).join(rule() for _ in range(rng.randint(1, 6))) + "\n"


def some_files(rng):
    depths = (rng.randint(0, 3) for _ in range(12))
    return sorted({"/".join([*rng.choices(FOLDERS, k=n), rng.choice(FILES)]) for n in depths})


def write(top, files):
    for path, text in files.items():
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_bytes(text.encode())


def test_random_rules_agree_with_git(box, sh, start, as_it_is):
    rng, rules, users, tasks = random.Random(23), {}, {}, {}
    for number in range(RULE_SETS):
        for folder in (f"{number}", f"{number}/a")[: rng.randint(1, 2)]:
            rules[f"{folder}/.gitignore"] = some_rules(rng)
        for path in some_files(rng):
            rng.choice([users, tasks])[f"{number}/{path}"] = f"{number}/{path}"
    write(box.project, rules)
    sh("git add -f .; git commit -qm rules; echo '/*/b/x' >>.git/info/exclude")
    sh("echo '*.C' >~/ignored; git config --global core.excludesFile '~/ignored'")
    write(box.project, users)
    # The worker changes each file of the user's, and adds the others.
    write(given := box.user_home / "given", rules | dict.fromkeys([*users, *tasks], "new"))
    asked = subprocess.run(
        ["git", f"--git-dir={box.project}/.git", "check-ignore", "--no-index", "-z", "--stdin"],
        input=os.fsencode("\0".join([*users, *tasks])),
        cwd=given,
        env=box.env,
        capture_output=True,
        check=True,
    )
    ignored = set(os.fsdecode(asked.stdout).split("\0")[:-1])
    assert 80 < len(ignored) < len(users | tasks) - 80

    worker = box.finish(f"cp -r {given}/. .", ro=[str(given)], **start, **as_it_is)
    in_diff = {it["path"] for it in box.call("task.changes", id=worker["id"])["files"]}
    assert in_diff == {*users, *tasks} - ignored


@pytest.mark.parametrize(
    ("rules", "shown", "ignored"),
    [
        ("data/** !data/**/ !data/**/*.md", "data/a.md data/raw/b.md", "data/raw/c"),
        ("private/ /* !/.gitignore !/sub/", "sub/a", "sub/private/b c"),
        ("*-*-*-*-*-*-*-*-*-*.log", "x" + "-" * 60, "-" * 9 + ".log"),
    ],
    ids=["double star", "negated folder", "many stars"],
)
@pytest.mark.parametrize("kind", ["default"])
def test_rules_that_are_easy_to_get_wrong(box, sh, inside, changed, rules, shown, ignored):
    (box.project / ".gitignore").write_text(rules.replace(" ", "\n"))
    sh(f"{COMMIT} rules")
    inside(f"for path in {shown} {ignored}; do install -D /dev/null ./$path; done")
    assert changed() == set(shown.split())


def test_the_workers_own_rules_and_forced_files_count(sh, inside, changed):
    sh("echo old >users.log; echo old >tracked.log; git add -f tracked.log; git commit -qm log")
    inside("""echo '*.tmp' >.gitignore; touch a.tmp forced.tmp new.log; git add -f forced.tmp
        echo new | tee users.log tracked.log""")
    assert changed() == {".gitignore", "forced.tmp", "new.log", "tracked.log"}
