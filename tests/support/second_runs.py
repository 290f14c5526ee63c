"""What the tests of a check's second run share."""

PUT = """put() { f=$1; shift; mkdir -p "$(dirname "$f")"; printf '%s\\n' "$@" >"$f"; }"""


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def count_runs(box, worker):
    """How often the worker ran its check."""
    stages = [it.get("stage") or {} for it in box.events(worker["id"])]
    return [it.get("name") for it in stages].count("check")
