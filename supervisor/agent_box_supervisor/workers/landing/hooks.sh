#!/bin/sh -e
# Runs the user's hooks in a throwaway copy that has the commit in question checked out. $1 is the
# repository's top, and the folder $2 has the lists `hooks` and `settings`. With no more arguments,
# the commit is made again with the `message` there, and leaves as `commit`, `pack` and `lfs`. More
# arguments are those of `pre-push`, which reads `refs`.
cd "$1"
given=$2
shift 2
plain() { GIT_LITERAL_PATHSPECS=1 git -c core.hooksPath=/dev/null "$@"; }
draft=$(git rev-parse HEAD)
parent=$(git rev-parse -q --verify HEAD^ || :)
if [ $# = 0 ] && [ -n "$parent" ]; then
    plain update-ref HEAD "$parent"
elif [ $# = 0 ]; then
    plain update-ref -d HEAD
fi

# The task's changes to the hooks and to their settings are committed, but not obeyed.
if [ -s "$given/settings" ]; then
    before=$(cat "$given/before")
    GIT_INDEX_FILE=/tmp/index.before plain -c core.splitIndex=false read-tree "$before"
    GIT_INDEX_FILE=/tmp/index.before plain checkout-index -qfz --stdin <"$given/settings" 2>/dev/null || :
    xargs -0 git -c core.hooksPath=/dev/null --literal-pathspecs ls-files -z -- <"$given/settings" |
        plain update-index -z --assume-unchanged --stdin
fi

# Git would silently pass over a hook that it cannot find.
hooks=$(git rev-parse --git-path hooks)
while read -r hook; do
    [ -x "$hooks/$hook" ] || { echo "$hook" && exit 90; }
done <"$given/hooks"

if [ $# -gt 0 ]; then
    # Git LFS has no login in here, and uploads from outside.
    export GIT_LFS_SKIP_PUSH=1
    [ ! -x "$hooks/pre-push" ] || "$hooks/pre-push" "$@" <"$given/refs" || exit 91
    exit 0
fi
git config user.name >/dev/null || git config user.name agent-box
git config user.email >/dev/null || git config user.email agent-box@localhost
git commit -q --no-gpg-sign --allow-empty --allow-empty-message -F "$given/message" || exit 91
git rev-parse HEAD >"$given/commit"
printf '%s\n' HEAD "^$draft^{tree}" ${parent:+"^$parent"} | git pack-objects -q --revs --stdout >"$given/pack"
lfs=$(git rev-parse --git-path lfs/objects)
[ ! -d "$lfs" ] || { mkdir "$given/lfs" && find "$lfs" -type f -exec cp -t "$given/lfs" {} +; }
