#!/bin/sh -e
# Describes the repository around the folder $1/$2, for `repository.py`. Each section is a name, a
# NUL and its content, and two NULs go between sections. A worker may have left pipes in `.git`.
cd "$1/$2"
ask() { timeout 20 git -c core.fsmonitor=false "$@"; }
section() { printf '\0\0%s\0' "$1"; }
printf 'tracked\0'
if [ -f "$(ask rev-parse --git-path index)" ]; then
    ask ls-files -z | head -c -1
    if [ "$(ask config --bool core.sparseCheckout)" = true ]; then
        section sparse
        ask ls-files -zst | sed -zn '/^S /p' | head -c -1
    fi
fi
[ -z "$2" ] || exit 0
section branch
ask symbolic-ref -q HEAD || echo
section head
head=$(ask rev-parse -q --verify HEAD) || :
echo "$head"
section refs
echo
ask for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/stash
[ -z "$head" ] || ask cat-file -e "$head^{tree}"
section sound
