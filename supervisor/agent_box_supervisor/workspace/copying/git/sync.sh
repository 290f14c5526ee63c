#!/bin/sh -e
# Brings the history and the index of the copy's repository in the folder $1 from the user's commit $2
# to $3. Its files are not touched. The folder $4 has the lists `alternates`, `shallow`, `refs` and
# `conflicts`. It may be run twice.
cd "$1"
export GIT_CEILING_DIRECTORIES="${PWD%/*}"
old=$2 new=$3 lists=$4
git_dir=$(git rev-parse --absolute-git-dir)

# No worker is running, so a lock is what a killed git left.
find "$git_dir" -maxdepth 1 -name '*.lock' -delete
find "$git_dir/refs" -name '*.lock' -delete
for name in objects/info/alternates shallow; do
    [ -s "$lists/${name##*/}" ] || continue
    [ -e "$git_dir/$name" ] || : >"$git_dir/$name"
    # A kill must not leave it empty, or the repository would lose its history.
    sort -u "$git_dir/$name" "$lists/${name##*/}" >"$git_dir/$name.new"
    mv "$git_dir/$name.new" "$git_dir/$name"
done

# A ref that the worker has moved stays where the worker put it.
current=$(git symbolic-ref -q HEAD || :)
while read -r ref now before; do
    [ "$ref" = "$current" ] || git update-ref "$ref" "$now" "$before" 2>/dev/null || :
done <"$lists/refs"

empty=$(git hash-object -t tree -w /dev/null)
head=$(git rev-parse -q --verify HEAD || :)
if [ "$old" != "$new" ] && [ -n "$new" ]; then
    # History takes the user's side of a conflict. The worker's side stays in the files.
    if [ "${head:-$old}" = "$old" ] || git merge-base --is-ancestor "$head" "$new"; then
        merged=$new
    elif git merge-base --is-ancestor "$new" "$head"; then
        merged=$head
    else
        have_identity
        tree=$(merged_tree "${old:-$empty}" "$head" "$new")
        merged=$(git commit-tree -p "$head" -p "$new" -m "Merge the project's newer commits" "$tree")
    fi
    if staged=$(tree_of_index "$git_dir/index" 2>/dev/null); then
        move_index "$staged" "$(merged_tree "${head:-$empty}" "$staged" "$merged")"
    else
        git read-tree "$merged"
    fi
    git update-ref -m sync HEAD "$merged"
fi

# The index marks each conflict as git's own merges do, until the agent adds the file.
[ -s "$lists/conflicts" ] || exit 0
git update-index -z --force-remove --stdin <"$lists/conflicts"
at_stage() {
    xargs -0 git ls-tree -z "${2:-$empty}" -- <"$lists/conflicts" |
        sed -zn "s/^\([0-7]*\) blob \([0-9a-f]*\)\t/\1 \2 $1\t/p"
}
{
    sed -z "s/^/100644 $(git hash-object -w /dev/null) 1\t/" "$lists/conflicts"
    at_stage 2 "$head"
    at_stage 3 "$new"
} | git update-index -z --index-info
