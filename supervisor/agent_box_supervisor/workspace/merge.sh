#!/bin/sh -e
# Run in the store. Merges each three blobs that `merges` lists, and lists the results in `merged`.
export GIT_DIR="$PWD"
cd "$(mktemp -d)"
while read -r yours start theirs; do
    git cat-file blob "$yours" >yours.txt
    git cat-file blob "$start" >start.txt
    git cat-file blob "$theirs" >theirs.txt
    if git merge-file -q yours.txt start.txt theirs.txt; then
        git hash-object -w yours.txt
    else
        echo
    fi
done <"$GIT_DIR/merges" >"$GIT_DIR/merged"
