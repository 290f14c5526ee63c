#!/bin/sh -e
# Describes the repository in the folder $1 at the revision $2, for `original.py`. $3 is a subfolder
# that the revision must have, and $4 is how `git status` is to list untracked files.
# Each section is a name, then records, then an empty record. A NUL ends each of those.
cd "$1"
section() { printf '\0%s\0' "$1"; }
lines() { tr '\n' '\0'; }

own=$(git rev-parse --absolute-git-dir)
common=$(git rev-parse --path-format=absolute --git-common-dir)
head=$(git rev-parse -q --verify "$2") || exit 3
git cat-file -e "$head^{commit}" || exit 5
[ "$(git cat-file -t "$head:$3" 2>/dev/null)" = tree ] || exit 4
[ -z "$(ls -A "$own/git-crypt/keys" 2>/dev/null)" ] || exit 6
printf 'head\0%s\0' "$head"
section branch
git symbolic-ref -q HEAD | lines
section refs
git for-each-ref --format='%(refname) %(objectname) %(symref)' \
    refs/heads refs/remotes refs/tags refs/notes refs/replace >/tmp/refs
lines </tmp/refs
section config
git config -z --list --show-scope

# A checkout made by Git for Windows. The clone must match it, or no change would apply.
section crlf
if git ls-files --eol | head -n 200 |
    awk '$1 == "i/lf" && !/eol=/ { n += ($2 == "w/crlf") - ($2 == "w/lf") } END { exit n <= 0 }'; then
    override core.autocrlf true
    printf 'yes\0'
fi

# Git LFS stores each file that it compares, and the repository is read-only here.
override lfs.storage /tmp/lfs
section status
git status --porcelain -z --no-renames --ignored=matching --ignore-submodules=dirty "-u$4"
# `git status` may name only a folder above a virtual environment that is not ignored.
section marks
GIT_LITERAL_PATHSPECS=0 git ls-files -zo --exclude-standard \
    ':(glob)**/pyvenv.cfg' ':(glob)**/conda-meta/history'
section unwatched
[ "$4" != all ] || git ls-files -zv | sed -zn 's/^[a-zS] //p'
section wanted
if [ -f .worktreeinclude ]; then
    [ "$(tr -dc '\0' <.worktreeinclude | wc -c)" = 0 ] || exit 7
    git ls-files -zoi --exclude-from=.worktreeinclude
fi
if git cat-file -e "$head:.gitmodules" 2>/dev/null; then
    section gitlinks
    git ls-tree -rz "$head" | sed -zn 's/^160000 commit //p'
    section gitmodules
    git config -z --blob "$head:.gitmodules" --get-regexp '^submodule\..*\.path$' || :
fi
section shallow
[ ! -f "$common/shallow" ] || lines <"$common/shallow"
