#!/bin/sh -e
# Describes the branch $1 of the user's repository, or else the one that is checked out.
current=$(git symbolic-ref -q HEAD || :)
ref=${1:+refs/heads/$1}
ref=${ref:-$current}
git_dir=$(git rev-parse --absolute-git-dir)
field() { section "$1"; [ -z "$2" ] || printf '%s\0' "$2"; }

section branches
git for-each-ref --sort=-committerdate --format='%(refname:strip=2)' refs/heads | lines
field current "$current"
[ -n "$ref" ] || exit 0
git check-ref-format "$ref" || exit 3
field ref "$ref"
field tip "$(git show-ref --verify -s "$ref" 2>/dev/null || :)"
field empty "$(git hash-object -t tree /dev/null)"
if [ "$ref" = "$current" ]; then
    for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
        [ ! -e "$git_dir/$name" ] || field merging yes
    done
    # An editor's `git status` holds the lock for a moment.
    tries=0
    while [ -e "$git_dir/index.lock" ] && [ $((tries += 1)) -le 50 ]; do sleep 0.1; done
    [ ! -e "$git_dir/index.lock" ] || field lock "$git_dir/index.lock"
    # A conflict in the index leaves it with no tree.
    field index "$(tree_of_index "$git_dir/index" 2>/dev/null || :)"
elif git worktree list --porcelain | grep -qxF "branch $ref"; then
    field elsewhere yes
fi
# A branch that is being rebased is checked out nowhere, and must not move either.
common=$(git rev-parse --path-format=absolute --git-common-dir)
! grep -qsxF "$ref" "$common"/rebase-*/head-name "$common"/worktrees/*/rebase-*/head-name ||
    field merging yes
[ ! -e "$common/$ref.lock" ] || field lock "$common/$ref.lock"
