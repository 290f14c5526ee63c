#!/bin/sh -e
# In the user's repository in the folder $1, moves the ref $2 from the commit $3 to $4. Either may be
# empty. Their index gets the changes from the tree $5 to $6, if those are given. It may be run twice.
# A commit in $7 gets a ref of its own, which keeps it from `git gc`.
cd "$1"
ref=$2 old=$3 new=$4 old_index=$5 new_index=$6 kept=$7
index=$(git rev-parse --path-format=absolute --git-path index)
now=$(git rev-parse -q --verify "$ref" || :)
[ "$now" = "$old" ] || [ "$now" = "$new" ] || exit 3

# An editor's `git status` holds the lock for a moment. The ref must not move without the index.
tries=0
while [ -n "$new_index" ] && [ -e "$index.lock" ]; do
    [ $((tries += 1)) -le 50 ] || { echo "$index.lock exists" >&2; exit 1; }
    sleep 0.1
done

[ -z "$kept" ] || git update-ref "refs/agent-box/$kept" "$kept"
if [ "$now" != "$new" ] && [ -n "$new" ]; then
    git update-ref -m agent-box "$ref" "$new" "$old"
elif [ "$now" != "$new" ]; then
    git update-ref -m agent-box -d "$ref" "$old"
fi
[ -n "$new_index" ] && [ "$(git symbolic-ref -q HEAD || echo HEAD)" = "$ref" ] || exit 0
staged=$(tree_of_index "$index")
move_index "$staged" "$(merged_tree "$old_index" "$staged" "$new_index")"
git update-index -q --ignore-submodules --refresh >/dev/null || :
