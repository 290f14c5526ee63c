#!/bin/sh -e
# Fills the folder $2 with a clone of the repository in the folder $1. Its metadata goes to $3, and
# begins as a copy of $4. The lists in the folder $5 name the uncommitted files to remove and to copy.
# Prints the tree that the clone starts from, whose objects stay in $4.
from=$1 to=$2 git_dir=$3 record=$4 lists=$5
cd "$from"
for name in info/exclude info/attributes info/sparse-checkout; do
    file=$(git rev-parse --git-path $name)
    [ ! -f "$file" ] || cat "$file" >"$record/$name"
done
[ ! -s "$lists/exclude" ] || cat "$lists/exclude" >>"$record/info/exclude"
hooks=$(git rev-parse --path-format=absolute --git-common-dir)/hooks
mkdir -p "$git_dir/hooks" "$to"
cp -R "$record/." "$git_dir"
if [ -L "$hooks" ]; then
    rmdir "$git_dir/hooks"
    cp -P "$hooks" "$git_dir"
elif [ -d "$hooks" ]; then
    find "$hooks" -mindepth 1 -maxdepth 1 ! -name '*.sample' -exec cp -RPp -t "$git_dir/hooks" {} +
fi

cd "$to"
if [ "$git_dir" != "$to/.git" ]; then
    echo "gitdir: $(realpath --relative-to=. "$git_dir")" >.git
    git config core.worktree "$(realpath --relative-to="$git_dir" .)"
fi
git -c checkout.workers=0 read-tree -u --reset HEAD
# The pool has these too, and Git LFS looks there.
rm -rf "$git_dir/lfs"
if [ ! -s "$lists/remove" ] && [ ! -s "$lists/copy" ]; then
    git rev-parse 'HEAD^{tree}'
    exit
fi

xargs -0r rm -rf -- <"$lists/remove"
xargs -0r dirname -z -- <"$lists/remove" | xargs -0r rmdir -p -- 2>/dev/null || :
(cd "$from" && xargs -0r cp -Pp --reflink=auto --parents -t "$to" -- <"$lists/copy")
git -C "$from" diff-index --cached -p --binary --diff-filter=u --ita-invisible-in-index \
    "$(git rev-parse HEAD)" >/tmp/staged
[ ! -s /tmp/staged ] || git apply --cached --whitespace=nowarn /tmp/staged
cp -R "$git_dir/objects/." "$record/objects"
cp -p "$git_dir/index" /tmp/index
export GIT_INDEX_FILE=/tmp/index GIT_OBJECT_DIRECTORY="$record/objects"
git add -A
git write-tree
