#!/bin/sh -e
# Follows trees.sh. Run in the worker's own sandbox. Brings the clone in the folder $1 from the user's
# commit $2 to $3, and its files from the tree $4 to $5. $6 is our record of the repository, and the
# folder $7 has the lists `refs` and `shallow`. Prints the paths that conflict.
cd "$1"
old=$2 new=$3 start=$4 next=$5 record=$6 lists=$7
git_dir=$(git rev-parse --absolute-git-dir)
for name in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply; do
    [ ! -e "$git_dir/$name" ] || exit 3
done
# No worker is running, so a lock is what a killed git left.
find "$git_dir" -maxdepth 1 -name '*.lock' -delete
find "$git_dir/refs" -name '*.lock' -delete
find "$record/objects" -mindepth 1 -maxdepth 1 ! -name info -exec cp -Rf -t "$git_dir/objects" {} +
[ ! -s "$lists/shallow" ] || { touch "$git_dir/shallow"; sort -uo "$git_dir/shallow" "$git_dir/shallow" "$lists/shallow"; }

# A ref that the worker has moved stays where the worker put it.
current=$(git symbolic-ref -q HEAD || :)
while read -r ref now before; do
    [ "$ref" = "$current" ] || git update-ref --no-deref "$ref" "$now" "$before" 2>/dev/null || :
done <"$lists/refs"
[ "$old" != "$new" ] || exit 0

# History takes the user's side of a conflict. The worker's side stays in the files, as a change.
head=$(git rev-parse --verify HEAD)
if [ "$head" = "$old" ] || git merge-base --is-ancestor "$head" "$new"; then
    merged=$new
elif git merge-base --is-ancestor "$new" "$head" && git merge-base --is-ancestor "$old" "$new"; then
    merged=$head
else
    git config user.name >/dev/null || override user.name agent-box
    git config user.email >/dev/null || override user.email agent-box@localhost
    tree=$(merged_tree "$old" "$head" "$new")
    merged=$(git commit-tree -p "$head" -p "$new" -m "Merge the project's newer commits" "$tree")
fi

export GIT_INDEX_FILE="$git_dir/index.sync"
cp -p "$git_dir/index" "$GIT_INDEX_FILE"
staged=$(git write-tree 2>/dev/null || echo "$head")
staged=$(merged_tree "$head" "$staged" "$merged")
# What cannot be added counts as untracked, and the merge refuses to overwrite that.
git add -A --ignore-errors 2>/dev/null || :
files=$(git write-tree)
env "GITHEAD_$files=this task" "GITHEAD_$next=the project's newer commits" \
    git merge-recursive "$start" -- "$files" "$next" >/dev/null || [ $? = 1 ]

git ls-files -zu >/tmp/unmerged
cut -zf2- /tmp/unmerged | uniq -z >/tmp/conflicts
git read-tree --reset "$staged"
git update-index -z --force-remove --stdin </tmp/conflicts
git update-index -z --index-info </tmp/unmerged
git update-index -q --unmerged --refresh >/dev/null || :
git update-ref -m sync HEAD "$merged"
mv "$GIT_INDEX_FILE" "$git_dir/index"
cat /tmp/conflicts
