#!/bin/sh -e
# Run in the store's parent. Records the clone $1 as it was checked out. The low threshold sends the
# files into one pack.
export GIT_DIR="$PWD/store"
git init -q --bare --template=
mkdir store/info
echo '* -text -ident -filter -working-tree-encoding !diff' >store/info/attributes
git -C "$1" --work-tree=. -c core.bigFileThreshold=1 -c core.compression=1 add -A -f
git write-tree >store/base
cp store/base store/applied
