#!/bin/sh -e
# Takes a task's commits from the folder $4 into the user's repository. Prints the tree of the commit
# $1, and the task's own commits up to it, oldest first: those that neither the commit $2, one of the
# commits $3 nor a remote has. The further arguments come in fours: a submodule, a folder
# with its commits, the latest of them, and a ref that keeps those from `git gc`.
last=$1 began=$2 upstream=$3
take_objects "$4"
shift 4
while [ $# -gt 0 ]; do
    (cd "$1" && take_objects "$2" && git update-ref "$4" "$3") || exit 6
    shift 4
done
git rev-parse -q --verify --end-of-options "$last^{tree}" >/tmp/tree || exit 5
lines </tmp/tree
# shellcheck disable=SC2086
git log -z --reverse --topo-order --no-show-signature --ignore-missing --date=raw \
    --format='%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%B' "$last" --not "$began" $upstream --remotes --
