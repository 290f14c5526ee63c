#!/bin/sh -e
# In the user's repository in the folder $1, checks each file that differs between the commits $2
# and $3 out into $4/old and $4/new, through their filters. Prints those paths, and the submodules
# that moved.
cd "$1"
out=$4
mkdir /tmp/lfs
ln -s "$(git rev-parse --path-format=absolute --git-common-dir)/lfs/objects" /tmp/lfs/objects
override lfs.storage /tmp/lfs
override core.sparseCheckout false
override core.splitIndex false
export GIT_INDEX_FILE=/tmp/index
old=${2:-$(git hash-object -t tree /dev/null)} new=$3
differing() { git diff-tree -r -z --name-only --no-renames --ignore-submodules "$@" "$old" "$new"; }
git read-tree "$old"
differing --diff-filter=a | git checkout-index -z --stdin --prefix="$out/old/"
git read-tree "$new"
differing --diff-filter=d | git checkout-index -z --stdin --prefix="$out/new/"
section paths
differing
section submodules
git diff-tree -r -z --no-renames --ignore-submodules=none "$old" "$new" |
    sed -zn 'N; s/^:[0-7]* 160000 [0-9a-f]* \([0-9a-f]*\) .\x00/\1 /p'
