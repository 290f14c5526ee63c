#!/bin/sh -e
# Follows trees.sh. A clone started from the tree $3, at the commit $2, and is to move on to the
# commit $4. Prints the tree that it then starts from, and the paths that differ. Their new versions
# go to the folder $5. It uses our record of the repository, $1, and nothing that a worker wrote.
mkdir -p "$5"
export GIT_DIR="$1" GIT_WORK_TREE="$5" GIT_INDEX_FILE=/tmp/index
cd "$5"
next=$(merged_tree "$2" "$3" "$4")
# With an empty work tree, this marks what a sparse checkout leaves out, and writes only the changes.
git read-tree "$3"
git read-tree -m -u "$3" "$next"
rm -rf "$1/lfs"
printf '%s\0' "$next"
git diff-tree -r -z --name-only --no-renames --ignore-submodules "$3" "$next"
