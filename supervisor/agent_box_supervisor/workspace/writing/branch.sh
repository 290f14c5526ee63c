#!/bin/sh -e
# Makes the branch $1 here, from the commit $2 and the files in $3/ours, with the message $4. The
# folder $3/packed may hold that commit. Prints the branch's tip, and then those files in $3/found that
# differ from the commit $5, where the task began. No index or file of the user's changes.
name=$1 parent=$2 packed=$3/packed ours=$3/ours found=$3/found began=$5
git check-ref-format "refs/heads/$name" || exit 3
case $name in -* | HEAD) exit 3 ;; esac
! git show-ref -q --verify "refs/heads/$name" || exit 4
GIT_DIR=$(git rev-parse --absolute-git-dir)
lfs=$(git rev-parse --path-format=absolute --git-common-dir)/lfs/objects
if [ -d "$packed/lfs" ]; then
    git unpack-objects -q --strict <"$packed/pack"
    find "$packed/lfs" -type f | while read -r file; do
        sum=$(sha256sum <"$file" | cut -c-64)
        target=$lfs/$(echo "$sum" | cut -c-2)/$(echo "$sum" | cut -c3-4)/$sum
        [ -e "$target" ] || { install -Dm644 "$file" "$target.part" && mv "$target.part" "$target"; }
    done
fi
tip=$(git rev-parse -q --verify --end-of-options "$parent^{commit}") || exit 5

export GIT_DIR GIT_INDEX_FILE=/tmp/index GIT_WORK_TREE="$ours/files"
cd "$ours/files"
override core.sparseCheckout false
override core.splitIndex false
override core.fileMode true
override core.symlinks true
git config user.name >/dev/null || override user.name agent-box
git config user.email >/dev/null || override user.email agent-box@localhost
git read-tree "$tip"
git update-index -z --force-remove --stdin <"$ours/remove"
git update-index -z --add --replace --stdin <"$ours/add"
tree=$(git write-tree --missing-ok)
[ "$tree" = "$(git rev-parse "$tip^{tree}")" ] || tip=$(git commit-tree -p "$tip" -m "$4" "$tree")

cd "$found/files"
GIT_WORK_TREE=$PWD GIT_INDEX_FILE=/tmp/found
git read-tree "$began"
git update-index -z --add --replace --info-only --stdin <"$found/add" 2>/dev/null
printf '%s\0' "$tip"
git diff-index --cached -z --name-only --no-renames "$began"
git update-ref -m 'agent-box apply' "refs/heads/$name" "$tip" ''
