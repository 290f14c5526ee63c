#!/bin/sh -e
# In the user's repository in the folder $1, moves the ref $2 from the commit $3 to $4. Either may be
# empty. Their index gets the changes from the tree $5 to $6, if those are given. It may be run twice.
# A commit in $7 gets a ref of its own, which keeps it from `git gc`.
cd "$1"
ref=$2 old=$3 new=$4 old_index=$5 new_index=$6 kept=$7
index=$(git rev-parse --path-format=absolute --git-path index)
next=$index.agent-box
# A kill may have left our own lock, which says whose it is.
[ "$(head -c 9 "$index.lock" 2>/dev/null | tr -d '\0')" != agent-box ] || rm "$index.lock"
rm -f "$next" "$next.lock"
now=$(git rev-parse -q --verify "$ref" || :)
[ "$now" = "$old" ] || [ "$now" = "$new" ] || exit 3

# The new index is made beside theirs, so that the lock is held for a moment only.
make_next_index() (
    rm -f "$next"
    [ ! -e "$index" ] || cp -p "$index" "$next"
    staged=$(tree_of_index "$next")
    merged=$(merged_tree "$old_index" "$staged" "$new_index")
    export GIT_INDEX_FILE="$next"
    move_index "$staged" "$merged"
    git update-index -q --ignore-submodules --refresh >/dev/null || :
)
stamp() { stat -c '%i %z' "$index" 2>/dev/null || :; }

# An editor's `git status` holds the lock now and then. The ref must not move without the index.
if [ -n "$new_index" ] && [ "$(git symbolic-ref -q HEAD || echo HEAD)" = "$ref" ]; then
    trap 'rm -f "$next"' EXIT
    tries=0 seen=nothing
    while :; do
        [ "$(stamp)" = "$seen" ] || { seen=$(stamp); make_next_index; }
        if (set -C && echo agent-box >"$index.lock") 2>/dev/null; then
            [ "$(stamp)" != "$seen" ] || break
            rm "$index.lock"
        fi
        [ $((tries += 1)) -le 50 ] || { echo "$index.lock exists" >&2; exit 1; }
        sleep 0.1
    done
    trap 'rm -f "$next" "$index.lock"' EXIT
fi

[ -z "$kept" ] || git update-ref "refs/agent-box/$kept" "$kept"
if [ "$now" != "$new" ] && [ -n "$new" ]; then
    git update-ref -m agent-box "$ref" "$new" "$old"
elif [ "$now" != "$new" ]; then
    git update-ref -m agent-box -d "$ref" "$old"
fi
[ ! -e "$next" ] || mv "$next" "$index"
