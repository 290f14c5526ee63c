#!/bin/sh -e
# Prints the commit at the ref $1 of the user's repository, and how many commits no remote has of $2.
printf '%s\0' "$(git rev-parse -q --verify "$1" || :)" "$(git rev-list --count "$2" --not --remotes 2>/dev/null || echo 0)"
