#!/bin/sh -e
# Run in the store. Makes the changes that `writes` lists in the user's folder, $1. The dry run refuses
# a file that has changed since the look. A write can still fail, as on a full disk, and is undone.
store=$PWD result=$(mktemp -d)/index
export GIT_DIR="$store" GIT_WORK_TREE="$1" GIT_INDEX_FILE="$store/yours"
cd "$1"
before=$(git write-tree)
GIT_INDEX_FILE=$result git read-tree "$before"
GIT_INDEX_FILE=$result git update-index -z --index-info <"$store/writes"
after=$(GIT_INDEX_FILE=$result git write-tree)
git read-tree -n -m -u "$before" "$after"
if ! git read-tree -m -u "$before" "$after"; then
    GIT_INDEX_FILE=$result git read-tree --reset -u "$before" || exit 3
    exit 1
fi
mv "$store/now" "$store/applied"
