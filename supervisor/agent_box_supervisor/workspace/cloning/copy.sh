#!/bin/sh -e
# Copies the files and folders that the file $3 lists from the folder $1 to the folder $2. Links
# between files are not kept: a package manager's store may hold the other end.
cd "$1"
xargs -0r cp -RP --preserve=mode,timestamps --reflink=auto --parents -t "$2" -- <"$3"
