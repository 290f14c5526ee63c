#!/bin/sh -e
# Lists what is staged in the user's repository in the folder $1, each path after its blob, and then
# the paths whose files differ from the index.
cd "$1"
override lfs.storage /tmp/lfs
section staged
git diff --cached -z --raw --no-abbrev --no-renames --no-ext-diff --no-relative >/tmp/staged
sed -zn 'N; s/^:[0-7]* [0-7]* [0-9a-f]* \([0-9a-f]*\) .\x00/\1 /p' /tmp/staged
section unstaged
[ ! -s /tmp/staged ] || git diff -z --name-only --no-renames --no-ext-diff
