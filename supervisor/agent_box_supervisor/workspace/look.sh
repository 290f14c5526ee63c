#!/bin/sh -e
# Follows present.sh. Leaves the user's files in $2, at the paths in question, in the index `yours`.
# shellcheck disable=SC2154 # present.sh sets the variables.
echo "$now" >"$store/now"
for tree in base applied; do
    git diff-tree -r -z "$(cat "$store/$tree")" "$now" >"$store/since-$tree"
    git diff-tree -r -z --name-only "$(cat "$store/$tree")" "$now" >>"$scratch/paths"
done
export GIT_WORK_TREE="$2" GIT_INDEX_FILE="$store/yours"
cd "$2"
rm -f "$store/yours" "$store/yours.lock"
xargs -0r git ls-files -zo -- <"$scratch/paths" >"$scratch/found"
git update-index --add -z --stdin <"$scratch/found"
git ls-files -zs >"$store/found"
