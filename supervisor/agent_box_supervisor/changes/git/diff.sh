#!/bin/sh -e
# Run in a folder that has git's `objects`. Writes what `git diff-tree` makes of the arguments to `out`.
mkdir refs
echo 'ref: refs/heads/none' >HEAD
GIT_DIR=. exec git diff-tree -r -M "$@" >out
