#!/bin/sh -e
# Goes before the scripts that merge. `git merge-tree` would need a newer git than Ubuntu 22.04 has.
override merge.directoryRenames false

# Prints the tree $2 with the changes from $1 to $3. Where they conflict, $3 wins.
merged_tree() (
    if [ "$(git rev-parse "$1^{tree}")" = "$(git rev-parse "$2^{tree}")" ]; then
        git rev-parse "$3^{tree}"
        exit
    fi
    GIT_DIR=$(git rev-parse --absolute-git-dir) GIT_WORK_TREE=$(mktemp -d)
    export GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE="$GIT_WORK_TREE.index"
    cd "$GIT_WORK_TREE"
    git read-tree "$2"
    git merge-recursive --theirs "$1" -- "$2" "$3" >/dev/null || [ $? = 1 ]
    git ls-files -zu | cut -zf2- | xargs -0r git reset -q "$3" --
    git write-tree
)
