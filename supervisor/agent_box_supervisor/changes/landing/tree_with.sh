#!/bin/sh -e
# Prints the tree of $1 without the paths in $2/remove, and with those in $2/add, which lie in
# $2/files and pass through the user's filters. No index or file of the user's changes.
GIT_DIR=$(git rev-parse --absolute-git-dir)
export GIT_DIR GIT_INDEX_FILE=/tmp/index GIT_WORK_TREE="$2/files"
cd "$2/files"
override core.sparseCheckout false
override core.splitIndex false
override core.fileMode true
override core.symlinks true
git read-tree "$1"
git update-index -z --force-remove --stdin <"$2/remove"
git update-index -z --add --replace --stdin <"$2/add"
git write-tree --missing-ok
