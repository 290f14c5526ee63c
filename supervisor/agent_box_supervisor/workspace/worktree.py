"""A worker's private clone, and what changed in it.

Git runs only in sandboxes, and once the worker has started its `.git` is never used as a
repository. Beside the clone, out of the worker's sight, is the *store*: a bare repository of ours
that holds the files as they were checked out. Every comparison is with that, byte for byte, so no
history, setting, attribute or hook of the worker's has a say.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from anyio.to_thread import run_sync

from agent_box.sandbox.disk import Disk
from agent_box.sandbox.repository import find_repository
from agent_box.settings.home import storage_error
from agent_box_protocol.errors import BoxError

from ..process.scripts import Errands


@dataclass(frozen=True)
class Source:
    top: str
    subfolder: str  # relative to `top`; "" for the top itself
    head: str
    readable: list[str]  # what cloning it needs to see
    settings: list[str]  # `key=value` for the clone's config
    warnings: list[str]


# The sandbox's ~/.gitconfig is a copy, holding only the user's name and email.
_PRELUDE = """
export GIT_CONFIG_NOSYSTEM=1 XDG_CONFIG_HOME=/nonexistent
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1
command -v git >/dev/null || { echo 'git is not installed' >&2; exit 1; }
git config --global safe.directory '*'
git config --global core.quotePath false
"""

_INSPECT = r"""
git rev-parse --git-dir >/dev/null
git rev-parse -q --verify HEAD || exit 3
git cat-file -e 'HEAD^{commit}' || { echo 'If it borrows objects, run: git repack -a' >&2; exit 1; }
[ "$(git cat-file -t "HEAD:$1" 2>/dev/null)" = tree ] || exit 4
for key in user.name user.email; do
    if value=$(git config $key); then printf '%s=%s\n' $key "$value"; fi
done
# A checkout made by Git for Windows. The clone must match it, or no change would apply.
if git ls-files --eol | head -n 200 | awk '$1 == "i/lf" { n += ($2 == "w/crlf") - ($2 == "w/lf") }
    END { exit n <= 0 }'; then echo core.autocrlf=true; fi
changes=$(git -c core.fsmonitor=false status --porcelain --ignore-submodules=all)
[ -z "$changes" ] || echo uncommitted
if git cat-file -e HEAD:.gitmodules 2>/dev/null; then echo submodules; fi
if git cat-file blob HEAD:.gitattributes 2>/dev/null | grep -q filter=lfs; then echo lfs; fi
"""

_WARNINGS = {
    "uncommitted": "Uncommitted changes in {top} are left out: the worker has a clone at HEAD.",
    "submodules": "Submodules are empty folders in the worker's clone.",
    "lfs": "Git LFS files are only pointers in the worker's clone.",
}

_CLONE = """
top=$1 head=$2
shift 2
git clone -q --no-hardlinks --dissociate --no-checkout "$@" -- "$top" .
git config --remove-section remote.origin
git reset -q --hard "$head"
"""

# Run in the store's parent. With that threshold, the files go into one pack.
_RECORD = """
export GIT_DIR="$PWD/store"
git init -q --bare --template=
mkdir store/info
echo '* -text -ident -filter -working-tree-encoding !diff' >store/info/attributes
git -C "$1" --work-tree=. -c core.bigFileThreshold=1 -c core.compression=1 add -A -f
git write-tree >store/base
cp store/base store/applied
"""

# Run in the store's parent; sets $now to the tree of what is in the clone, "$1", at present.
PRESENT = r"""
store=$PWD/store scratch=$(mktemp -d)
export GIT_DIR="$store" GIT_WORK_TREE="$1" GIT_INDEX_FILE="$scratch/index"
cd "$1"
cp -p "$store/index" "$GIT_INDEX_FILE"
entry='100644 e69de29bb2d1d6434b8b29ae775ad8c2e48c5391\t'
# An ignored file counts if the worker added it to git all the same.
if [ -f .git/index ]; then
    GIT_INDEX_FILE=.git/index git ls-files -zsci --exclude-standard 2>/dev/null |
        sed -zn "s/^1[02]0[^\t]*\t/$entry/p" | git update-index -z --index-info
fi
# Git passes over a repository inside the clone, unless the index has an entry under it.
while
    git ls-files -zo --exclude-standard | sed -zn "s,^.*/$,$entry&.agent-box,p" >"$scratch/new"
    ! cmp -s "$scratch/new" "$scratch/old" && [ -s "$scratch/new" ]
do
    git update-index -z --index-info <"$scratch/new"
    mv "$scratch/new" "$scratch/old"
done 2>/dev/null
# Git only warns of a folder that it cannot read, and the changes would then be incomplete.
if ! git add -A 2>"$scratch/said" || grep -q 'Permission denied' "$scratch/said"; then
    cat "$scratch/said" >&2
    exit 1
fi
now=$(git write-tree)
"""

_DIFF = """
git diff-tree -r -p -M --binary --abbrev=12 "$(cat "$store/base")" "$now" >"$2"
"""


async def inspect(cwd: str, run: Errands) -> Source:
    """Raises `BoxError` unless `cwd` is a committed folder of a repository."""
    real, readable = await run_sync(_locate, cwd)
    top = readable[0]
    subfolder = real.removeprefix(top).lstrip("/")
    code, out, err = await run(script(_INSPECT, subfolder), cwd=top, ro=readable)
    if code == 3:
        raise BoxError(
            "invalid", f"{top} has no commit yet, and --worktree clones HEAD. Commit first."
        )
    if code == 4:
        message = f"{subfolder} is not in the last commit of {top}, which --worktree clones."
        raise BoxError("invalid", f"{message} Commit it, or start from {top}.")
    if code:
        raise failure(f"--worktree could not read the repository {top}", err)
    head, *lines = os.fsdecode(out).split("\n")
    settings = [line for line in lines if line.startswith(("user.", "core.autocrlf="))]
    warnings = [text.format(top=top) for word, text in _WARNINGS.items() if word in lines]
    return Source(top, subfolder, head, readable, settings, warnings)


async def clone(source: Source, dest: str, run: Errands) -> str:
    """Clone into `dest`, make the store beside it, and return the worker's directory."""
    try:
        await run_sync(lambda: os.makedirs(dest, exist_ok=True))
    except OSError as error:
        raise storage_error(dest, error) from None
    settings = [f"--config={setting}" for setting in source.settings]
    command = script(_CLONE, source.top, source.head, *settings)
    code, _, err = await run(command, cwd=dest, own_cwd=True, ro=source.readable)
    if not code:
        code, _, err = await run(script(_RECORD, dest), cwd=os.path.dirname(dest), own_cwd=True)
    if code:
        raise failure(f"Could not clone {source.top}", err)
    cwd = f"{dest}/{source.subfolder}".rstrip("/")
    if await run_sync(os.path.realpath, cwd) != cwd:
        raise BoxError("invalid", f"{source.subfolder} is a symbolic link in the last commit.")
    return cwd


async def write_diff(dest: str, out_path: str, run: Errands) -> None:
    """Write all that has changed in the clone as a patch. `out_path` lies beside `dest`."""
    command = script(PRESENT + _DIFF, dest, out_path)
    code, _, err = await run(command, cwd=os.path.dirname(dest), own_cwd=True)
    if code:
        raise failure(f"Could not read the changes in {dest}", err)


def is_unapplied(folder: str) -> bool:
    """Whether a worker's `folder` holds a clone of which nothing was applied. It blocks."""
    try:
        return Path(folder, "store/base").read_bytes() == Path(folder, "store/applied").read_bytes()
    except OSError:
        return False


def script(text: str, *arguments: str) -> list[str]:
    return ["/bin/sh", "-ec", _PRELUDE + text, "sh", *arguments]


def failure(what: str, stderr: bytes) -> BoxError:
    said = " ".join(stderr.decode(errors="replace").split())[:500]
    kind = "storage" if "No space left" in said else "invalid"
    return BoxError(kind, f"{what}: {said or 'git gave no reason'}")


def _locate(cwd: str) -> tuple[str, list[str]]:
    """The real `cwd`; and its repository's top, then any metadata that lies outside that."""
    top = real = os.path.realpath(cwd)
    if not os.path.isdir(real):
        raise BoxError("invalid", f"The working directory {cwd} is not a folder. Check --cwd.")
    while not os.path.lexists(os.path.join(top, ".git")):
        if top == "/":
            raise BoxError(
                "invalid",
                f"--worktree needs a git repository, and {cwd} is not in one. "
                "Run `git init` and commit, or leave --worktree out.",
            )
        top = os.path.dirname(top)
    found = find_repository(Disk(), top)
    outside = [found.common_dir] if found and not found.common_dir.startswith(f"{top}/") else []
    return real, [top, *outside]
