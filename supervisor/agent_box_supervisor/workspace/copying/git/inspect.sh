#!/bin/sh -e
# Describes what a worker left in the copy's repository in the folder $1, which began on the ref $2 at
# the commit $3. In the folder $4, `refs` has the user's refs and `known` all their commits. Whatever is
# new goes there as `pack` and `lfs`. The worker may have left pipes in `.git`, hence the time limit.
cd "$1"
export GIT_CEILING_DIRECTORIES="${PWD%/*}" GIT_NO_REPLACE_OBJECTS=1
began=$2 start=$3 out=$4
ask() { timeout 120 git -c core.fsmonitor=false "$@"; }
git_dir=$(ask rev-parse --absolute-git-dir)
head=$(ask rev-parse -q --verify HEAD || :)
[ -z "$head" ] || ask cat-file -e "$head^{tree}"
branch=$(ask symbolic-ref -q HEAD || :)

section index
[ ! -f "$git_dir/index" ] || ask ls-files -zsv 2>/dev/null || :
section head
[ -z "$head" ] || printf '%s\0' "$head"
section branch
[ -z "$branch" ] || printf '%s\0' "$branch"
section refs
ask for-each-ref --format='%(objectname) %(refname)' refs/heads refs/tags refs/stash >/tmp/refs
lines </tmp/refs

grep -vxFf "$out/refs" /tmp/refs >/tmp/moved || :
[ -s /tmp/moved ] || [ "$head" != "$start" ] || exit 0
sed 's/^/^/' "$out/known" >/tmp/users
ask for-each-ref --format='^%(objectname)' refs/remotes | cat - /tmp/users >/tmp/others
beyond() { { echo "$1"; cat "$2"; } | ask rev-list --ignore-missing --stdin ${3:+"$3"}; }

section stranded
awk 'FILENAME == ARGV[1] { had[$2]; next } $2 ~ /^refs\/heads\// && !($2 in had) { print "^" $1 }' \
    "$out/refs" /tmp/moved | cat - /tmp/others >/tmp/safe
[ "$branch" != "$began" ] || [ -z "$head" ] || echo "^$head" >>/tmp/safe
while read -r commit ref; do
    [ -z "$(beyond "$commit" /tmp/safe -1)" ] || printf '%s\0' "$ref"
done </tmp/moved

if [ -n "$head" ] && [ "$head" != "$start" ]; then
    section rewritten
    [ -z "$start" ] || ask merge-base --is-ancestor "$start" "$head" || printf 'yes\0'
    section upstream
    beyond "$head" /tmp/others >/tmp/own
    ask rev-list --topo-order -1000 "$head" ${start:+"^$start"} | grep -vxFf /tmp/own | lines
    section committed
    ask diff-tree -r -z --name-only --no-renames --ignore-submodules \
        "${start:-$(git hash-object -t tree /dev/null)}" "$head"
fi

{ [ -z "$head" ] || echo "$head"; sed -n 's, refs/heads/.*,,p' /tmp/moved; cat /tmp/users; } |
    git rev-list --objects --ignore-missing --stdin >/tmp/objects
git pack-objects -q --stdout </tmp/objects >"$out/pack"
mkdir "$out/lfs"
[ ! -d "$git_dir/lfs/objects" ] || find "$git_dir/lfs/objects" -type f -exec cp -t "$out/lfs" {} +
