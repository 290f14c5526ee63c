#!/bin/sh -e
# Makes the branch $1 here, from the commit $2 and the files in $3/ours, with the message $4. The
# folder $6 may hold that commit. Prints the branch's tip, and then those files in $3/found that
# differ from the commit $5, where the task began. No index or file of the user's changes.
# The further arguments come in threes: a submodule, a folder with its commits, and the latest of them.
name=$1 parent=$2 ours=$3/ours found=$3/found message=$4 began=$5 packed=$6
shift 6
git check-ref-format "refs/heads/$name" || exit 3
case $name in -* | HEAD) exit 3 ;; esac
! git show-ref -q --verify "refs/heads/$name" || exit 4
take_objects "$packed"
while [ $# -gt 0 ]; do
    # The ref keeps the submodule's commits from `git gc`.
    (cd "$1" && take_objects "$2" && git update-ref "refs/agent-box/$name" "$3") || exit 6
    shift 3
done
GIT_DIR=$(git rev-parse --absolute-git-dir)
tip=$(git rev-parse -q --verify --end-of-options "$parent^{commit}") || exit 5

export GIT_DIR GIT_INDEX_FILE=/tmp/index GIT_WORK_TREE="$ours/files"
cd "$ours/files"
override core.sparseCheckout false
override core.splitIndex false
override core.fileMode true
override core.symlinks true
have_identity

git read-tree "$tip"
git update-index -z --force-remove --stdin <"$ours/remove"
git update-index -z --add --replace --stdin <"$ours/add"
tree=$(git write-tree --missing-ok)
[ "$tree" = "$(git rev-parse "$tip^{tree}")" ] || tip=$(git commit-tree -p "$tip" -m "$message" "$tree")

cd "$found/files"
GIT_WORK_TREE=$PWD GIT_INDEX_FILE=/tmp/found
git read-tree "$began"
git update-index -z --add --replace --info-only --stdin <"$found/add" 2>/dev/null
printf '%s\0' "$tip"
git diff-index --cached -z --name-only --no-renames "$began"
git update-ref -m 'agent-box apply' "refs/heads/$name" "$tip" ''
