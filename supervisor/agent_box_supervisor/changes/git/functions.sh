#!/bin/sh -e
# Goes before every user's script. `git merge-tree` would need a newer git than Ubuntu 22.04 has.

# Prints the tree $2 with the changes from $1 to $3. Where they conflict, the whole file is that of
# $3, and its path is in /tmp/conflicts.
merged_tree() (
    : >/tmp/conflicts
    base=$(git rev-parse "$1^{tree}") ours=$(git rev-parse "$2^{tree}") theirs=$(git rev-parse "$3^{tree}")
    if [ "$base" = "$ours" ] || [ "$ours" = "$theirs" ]; then
        echo "$theirs"
        exit
    fi
    GIT_DIR=$(git rev-parse --absolute-git-dir) GIT_WORK_TREE=$(mktemp -d)
    export GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE="$GIT_WORK_TREE.index"
    override merge.directoryRenames true
    override core.sparseCheckout false
    override core.splitIndex false
    cd "$GIT_WORK_TREE"
    git read-tree "$ours"
    # A merge takes its attributes from the working tree.
    GIT_LITERAL_PATHSPECS=0 git ls-files -z ':(glob)**/.gitattributes' | git checkout-index -uz --stdin
    git merge-recursive "$base" -- "$ours" "$theirs" >/dev/null || [ $? = 1 ]
    git ls-files -zu | cut -zf2- | uniq -z >/tmp/conflicts
    xargs -0r git reset -q "$theirs" -- </tmp/conflicts
    git write-tree
)

# Changes the entries of the index that differ between the trees $1 and $2, and no others.
move_index() {
    git diff-tree -r -z --no-renames --ignore-submodules=none "$1" "$2" >/tmp/moved
    sed -zn 'N; s/^:[0-7]* \([0-7]*\) [0-9a-f]* \([0-9a-f]*\) .\x00/\1 \2\t/p' /tmp/moved |
        git update-index -z --index-info
}

# Prints the tree of the index in the file $1, and leaves that file alone. It fails on a conflict.
tree_of_index() (
    rm -f /tmp/index.copy
    [ ! -e "$1" ] || cp "$1" /tmp/index.copy
    GIT_INDEX_FILE=/tmp/index.copy git -c core.splitIndex=false write-tree --missing-ok
)

# Adds the `pack` and the `lfs` files in the folder $1 to this repository. A worker made them, so git
# checks them as it would a stranger's.
take_objects() {
    [ ! -f "$1/pack" ] || git unpack-objects -q --strict <"$1/pack"
    [ -d "$1/lfs" ] || return 0
    lfs=$(git rev-parse --path-format=absolute --git-common-dir)/lfs/objects
    find "$1/lfs" -type f | while read -r file; do
        sum=$(sha256sum <"$file" | cut -c-64)
        target=$lfs/$(echo "$sum" | cut -c-2)/$(echo "$sum" | cut -c3-4)/$sum
        [ -e "$target" ] || { install -Dm644 "$file" "$target.part" && mv "$target.part" "$target"; }
    done
}
