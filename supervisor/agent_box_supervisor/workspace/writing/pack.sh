#!/bin/sh -e
# Run in a clone. Leaves in $1/packed its HEAD, a pack of what that has beyond the commits in $1/tips,
# the paths that differ from the commit $2, and its own LFS files.
out=$1/packed
git rev-parse --verify 'HEAD^{commit}' >"$out/head"
cat "$out/head" "$1/tips" | git rev-list --objects --ignore-missing --stdin >/tmp/objects
git pack-objects -q --stdout </tmp/objects >"$out/pack"
git diff-tree -r -z --name-only --ignore-submodules "${2:-HEAD}" HEAD >"$out/paths"
lfs=$(git rev-parse --git-path lfs/objects)
mkdir "$out/lfs"
[ ! -d "$lfs" ] || find "$lfs" -type f -exec cp -t "$out/lfs" {} +
