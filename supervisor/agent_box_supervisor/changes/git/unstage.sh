#!/bin/sh -e
# In the user's repository in the folder $1, unstages the paths that the file $2 lists.
cd "$1"
git reset -q --pathspec-file-nul --pathspec-from-file="$2"
