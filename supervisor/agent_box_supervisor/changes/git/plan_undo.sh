#!/bin/sh -e
# Describes the user's repository in the folder $1 for `undo`. The further arguments come in threes: a
# ref, and the commits that `apply` moved it from and to.
cd "$1"
shift
section branch
git symbolic-ref -q HEAD | lines
section refs
git worktree list --porcelain >/tmp/worktrees
while [ $# -gt 0 ]; do
    tip=$(git rev-parse -q --verify "$1" || :)
    unpushed=$(git rev-list --count "$3" --not ${2:+"$2"} --remotes 2>/dev/null || echo 0)
    printf '%s,%s,%s\0' "$tip" "$unpushed" "$(grep -cxF "branch $1" /tmp/worktrees || :)"
    shift 3
done
