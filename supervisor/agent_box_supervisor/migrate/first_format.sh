#!/bin/sh -e
# Checks the two trees that the repository $1 names out into the folders `base` and `applied` here.
export GIT_DIR="$1" GIT_INDEX_FILE=/tmp/index
umask 022
for tree in base applied; do
    mkdir "$tree"
    git read-tree "$(cat "$1/$tree")"
    git --work-tree="$tree" checkout-index -af
done
