#!/bin/sh -e
# Prints those paths in the file $2/paths that are ignored in the folder $1, by its `.gitignore` files
# and by the rules in $2/excludes. $3 says whether letter case counts. No `.git` of a worker's is read.
cd "$1"
mkdir /tmp/git /tmp/git/objects /tmp/git/refs
echo 'ref: refs/heads/none' >/tmp/git/HEAD
export GIT_DIR=/tmp/git GIT_WORK_TREE="$PWD"
unset GIT_LITERAL_PATHSPECS
timeout 120 git -c core.excludesFile="$2/excludes" -c core.ignoreCase="$3" \
    check-ignore -z --no-index --stdin <"$2/paths" || [ $? = 1 ]
