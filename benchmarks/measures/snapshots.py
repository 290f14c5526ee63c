"""A later snapshot, `diff` and `apply` beside git, with 10 files changed."""

from ..projects import commit_files
from ..sampling import medians, timed
from ..table import compare
from ..user import new_user

FEW, MANY = 2_000, 20_000
CHANGE = "for n in $(seq 0 9); do echo pass >>part0/file$n.py; done"


def figures(count):
    with new_user() as user:
        commit_files(user, count)
        clone = user.finish(CHANGE.replace("part0/file", "part1/file5"), worktree=True)["id"]
        in_place = user.finish(CHANGE.replace("part0/file", "part2/file10"), snapshot=True)["id"]
        user.agent_box("undo", str(in_place), "--yes")

        def run(**params):
            assert (
                user.finish(CHANGE if params["snapshot"] else "true", **params)["state"] == "done"
            )

        def apply():
            taken = timed(user.agent_box, "apply", str(clone))
            user.agent_box("undo", str(clone), "--yes")
            return taken

        samplers = {
            "run": lambda: timed(run, snapshot=True),
            "empty run": lambda: timed(run, snapshot=False, scratch=True),
            "diff in place": lambda: timed(user.agent_box, "diff", str(in_place)),
            "diff": lambda: timed(user.agent_box, "diff", str(clone)),
            "apply": apply,
            "start-up": lambda: timed(user.agent_box, "status"),
            "git status": lambda: timed(user.execute, "git", "status"),
            "git diff": lambda: timed(user.execute, "git", "diff"),
        }
        ms = medians(samplers, 9)
    return ms | {"snapshot": (ms["run"] - ms["empty run"]) / 2}


def measure():
    few, many = figures(FEW), figures(MANY)
    title = f"A later snapshot, {MANY:,} files"
    yield compare(title, many["snapshot"], "`git status`", many["git status"], at_most=3)
    commands = {
        "diff in place": "`diff`, in place",
        "diff": "`diff` of a clone",
        "apply": "`apply`",
    }
    for name, title in commands.items():
        ours = many[name] - many["start-up"]
        yield compare(f"{title}, less start-up", ours, "`git diff`", many["git diff"], at_most=5)
    gits = many["git status"] / few["git status"]
    for name, title in {"snapshot": "a snapshot", "diff": "`diff`", "apply": "`apply`"}.items():
        title = f"Growth of {title} from {FEW:,} files"
        yield compare(title, many[name] / few[name], "`git status`", gits, unit="times", at_most=1)
