import pytest


@pytest.fixture(autouse=True)
def repository(sh):
    sh("""git config --global user.name Me; git config --global user.email me@example.test
        git init -qb main; mkdir sub other; seq 20 >lines; echo a >sub/a; echo b >other/b
        printf 'results/\ntarget/\n.env\n' >.gitignore; git add -A; git commit -qm first""")


@pytest.fixture
def work(box):
    """Runs a script as a default task, closes the task as `outcome`, and returns its number."""

    def run(script, outcome="done", **params):
        params = params if params.get("worktree") else {"snapshot": True, **params}
        number = box.start(script, **params)
        box.call("worker.wait", id=number, take=False)
        if outcome:
            box.call("task.close", id=number, outcome=outcome)
        return number

    return run


@pytest.fixture
def preview(box):
    return lambda **params: box.call("worker.prune", **{"older_than_ms": 0, **params})


@pytest.fixture
def prune(preview):
    """Removes all that the preview offers."""

    def run(**params):
        return preview(ids=[it["id"] for it in preview(**params)["workers"]], **params)

    return run
