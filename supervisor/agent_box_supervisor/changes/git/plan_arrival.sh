#!/bin/sh -e
# Takes a task's commits into the user's repository in the folder $1, and says how its refs would
# move. No ref and no index changes yet. The folder $2 has the task's `pack`, its `lfs` files and the
# user's `index` as the task found it. The task began on the ref $3 at the commit $4, and left it at
# $5, of which $6 has arrived before. $7 is set if others' commits lie between. The further arguments
# are new branches, each a name and a commit.
cd "$1"
packed=$2 ref=$3 start=$4 source=$5 arrived=$6 has_upstream=$7
shift 7
take_objects "$packed"
unpushed() { git rev-list --count "$2" --not ${1:+"$1"} --remotes; }

section branches
while [ $# -gt 0 ]; do
    git check-ref-format "$1" && git cat-file -e "$2^{commit}" || exit 5
    theirs=$(git rev-parse -q --verify "$1" || :)
    printf '%s %s %s %s\0' "$1" "$2" "$(unpushed "${theirs:-$start}" "$2")" "$theirs"
    shift 2
done
[ -n "$source" ] || exit 0
[ "$(git symbolic-ref -q HEAD || echo HEAD)" = "$ref" ] || { section switched; printf 'yes\0'; exit 0; }

git_dir=$(git rev-parse --absolute-git-dir)
for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
    [ ! -e "$git_dir/$name" ] || exit 4
done
tip=$(git rev-parse -q --verify HEAD || :)
empty=$(git hash-object -t tree -w /dev/null)
stop_at_conflicts() { [ ! -s /tmp/conflicts ] || { section conflicts; cat /tmp/conflicts; exit 3; }; }
is_in() { [ -z "$1" ] || { [ -n "$2" ] && git merge-base --is-ancestor "$1" "$2"; }; }
stop_as_present() { section move; printf '%s,%s,0\0' "$tip" "$tip"; exit 0; }
have_identity

known="$start $tip $arrived"
# shellcheck disable=SC2086
if is_in "$source" "$tip"; then
    stop_as_present
elif is_in "$tip" "$source" && is_in "$start" "$tip"; then
    new=$source
elif [ -z "$tip" ]; then
    exit 4
elif is_in "$start" "$tip" && [ -n "$has_upstream$(git rev-list -1 --merges "$source" --not $known)" ]; then
    # Replaying would make second copies of others' commits, so the two lines are merged.
    tree=$(merged_tree "$(git merge-base "$tip" "$source" || echo "$empty")" "$tip" "$source")
    stop_at_conflicts
    new=$(git commit-tree -p "$tip" -p "$source" -m "Merge the commits of an agent-box task" "$tree")
else
    new=$tip
    commits=$(git rev-list --reverse --topo-order --no-merges --ignore-missing "$source" --not $known)
    for commit in $commits; do
        parent=$(git rev-parse -q --verify "$commit^" || echo "$empty")
        tree=$(merged_tree "$parent" "$new" "$commit")
        stop_at_conflicts
        # A commit whose change the branch has already is dropped, as a rebase drops it.
        [ "$tree" != "$(git rev-parse "$new^{tree}")" ] || git diff-tree --quiet "$parent" "$commit" || continue
        author() { git log -1 --no-show-signature --date=raw --format="$1" "$commit"; }
        new=$(git cat-file commit "$commit" | sed '1,/^$/d' | GIT_AUTHOR_NAME=$(author %an) \
            GIT_AUTHOR_EMAIL=$(author %ae) GIT_AUTHOR_DATE=$(author %ad) git commit-tree -p "$new" "$tree")
    done
    [ "$new" != "$tip" ] || stop_as_present
fi

staged=$(tree_of_index "$git_dir/index") || exit 4
next=$(merged_tree "${tip:-$empty}" "$staged" "$new")
if [ -s /tmp/conflicts ]; then
    # The task may commit over what it found staged, but not over what the user has staged since.
    found=$(tree_of_index "$packed/index" 2>/dev/null) || found=${tip:-$empty}
    xargs -0 git diff-tree -r -z --name-only "$found" "$staged" -- </tmp/conflicts >/tmp/since
    mv /tmp/since /tmp/conflicts
    stop_at_conflicts
fi
section move
printf '%s,%s,%s,%s,%s\0' "$tip" "$new" "$(unpushed "$tip" "$new")" "$staged" "$next"
