#!/bin/sh -e
# In the user's repository in the folder $1, prints the first of the further arguments that HEAD has
# in its history, and then where that commit's line parted from the commit $2.
cd "$1"
start=$2
shift 2
git rev-list HEAD --not "$start" >/tmp/newer 2>/dev/null || exit 0
found=$(printf '%s\n' "$@" | grep -xFm1 -f /tmp/newer) || exit 0
echo "$found" "$(git merge-base "$start" "$found" || echo "$start")"
