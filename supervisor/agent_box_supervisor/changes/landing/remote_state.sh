#!/bin/sh -e
# Prints how many commits of the ref $1 no remote has, and then the user's remote-tracking refs.
git rev-list --count "$1" --not --remotes 2>/dev/null || echo 0
git for-each-ref --format='%(objectname) %(refname)' refs/remotes
