#!/bin/sh -e
# Describes the user's repository in the folder $1, for `description.py`. If $2 is `plain`, the folder
# is taken to be no repository, and only its ignore rules are read. $3 has the rules that always hold.
cd "$1"
export GIT_CEILING_DIRECTORIES="${PWD%/*}"
[ "$2" != plain ] || pretend_repository
own=$(git rev-parse --absolute-git-dir)
common=$(git rev-parse --path-format=absolute --git-common-dir)
head=$(git rev-parse -q --verify HEAD || :)
[ -z "$head" ] || git cat-file -e "$head^{commit}" || exit 5

section head
[ -z "$head" ] || printf '%s\0' "$head"
section branch
git symbolic-ref -q HEAD | lines
section refs
git for-each-ref --format='%(objectname) %(refname)' refs/heads refs/remotes refs/tags refs/stash >/tmp/refs
lines </tmp/refs
section stashes
! grep -q ' refs/stash$' /tmp/refs || git rev-list -g refs/stash | lines
section config
git config -z --list --show-scope
# The usual entry is left out, because there is one for every file.
section index
git ls-files -zsv >/tmp/index
grep -zv '^H 100644 [0-9a-f]* 0' /tmp/index || :

# Later rules overrule earlier ones. The repository's own are among them for later use.
{
    printf '%s\n' "$3"
    for file in "$(git config --path core.excludesFile || :)" "$common/info/exclude"; do
        sed '1s/^\xef\xbb\xbf//' "$file" 2>/dev/null || :
        echo
    done
} >/tmp/excludes
override core.excludesFile /tmp/excludes
override lfs.storage /tmp/lfs # Git LFS stores each file that it compares, and all here is read-only.
status() { git status --porcelain -z --no-renames --ignored=matching --ignore-submodules=dirty -unormal; }
status >/tmp/status

# Before Python 3.13 a venv does not ignore itself, and many projects do not name it.
section environments
if grep -qz '^?? .*/$' /tmp/status; then
    GIT_LITERAL_PATHSPECS=0 git ls-files -zo --exclude-standard ':(glob)*/**/pyvenv.cfg' \
        ':(glob)*/**/conda-meta/history' | sed -z 's,/\(pyvenv.cfg\|conda-meta/history\)$,,' >/tmp/environments
    cat /tmp/environments
    if [ -s /tmp/environments ]; then
        sed -z 's,[][\\*? ],\\&,g; s,\n,?,g; s,^,/,' /tmp/environments | tr '\0' '\n' >>/tmp/excludes
        status >/tmp/status
    fi
fi
section status
cat /tmp/status
section excludes
tr -d '\0' </tmp/excludes
printf '\0'

section included
if [ -f .worktreeinclude ]; then
    [ "$(tr -dc '\0' <.worktreeinclude | wc -c)" = 0 ] || exit 7
    # Git takes only LF and CRLF for the end of a line.
    tr '\r' '\n' <.worktreeinclude >/tmp/included
    git ls-files -zoi --exclude-from=/tmp/included
fi
# Git for Windows made this checkout if its files have CRLF where the commits have LF.
section crlf
if [ "$2" = at_head ] && git ls-files --eol | head -n 200 |
    awk '$1 == "i/lf" && !/eol=/ { n += ($2 == "w/crlf") - ($2 == "w/lf") } END { exit n <= 0 }'; then
    printf 'yes\0'
fi
section crypt
[ -z "$(ls -A "$own/git-crypt/keys" 2>/dev/null)" ] || printf 'yes\0'
