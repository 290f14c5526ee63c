#!/bin/sh -e
# Run in the store's parent. Sets $now to the tree of what is in the clone $1 at present.
# shellcheck disable=SC2034 # The script that follows this one reads $now.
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
