#!/bin/sh -e
# In the user's repository in the folder $1, lists the changes from the commit $3 to the task's commit
# $4 that the user has not seen. The folder $2 has the task's `pack` and the `index` that it found. In
# the folder $5, `shown` lists the paths of its diff, and `laid_out` the task's other files in `files`.
# Each record is a mode, an object, whether a submodule here has that object, and a path.
cd "$1"
packed=$2 start=${3:-$(git hash-object -t tree /dev/null)} source=$4 given=$5
take_objects "$packed"
override core.sparseCheckout false
override core.splitIndex false
differing() { git diff-tree -r -z --no-renames --ignore-submodules=none "$@" "$source"; }
# Keeps the paths that are also in the input with -12, and those that are not with -23.
narrow() {
    sort -z | comm -z "$1" /tmp/left - >/tmp/narrowed
    mv /tmp/narrowed /tmp/left
    [ -s /tmp/left ] || exit 0
}
differing --name-only "$start" >/tmp/changed
sort -z /tmp/changed >/tmp/left
narrow -23 <"$given/shown"

# A version that the user has committed, fetched or staged is their own.
for own in HEAD '@{upstream}' "$(tree_of_index "$packed/index" 2>/dev/null || :)"; do
    differing --name-only "$own" >/tmp/changed 2>/dev/null || continue
    narrow -12 </tmp/changed
done

# So is one that git would make of a file that the task left as it was. This prints those among the
# files in the folder $1 that the file $2 lists.
matching() (
    GIT_DIR=$(git rev-parse --absolute-git-dir)
    export GIT_DIR GIT_WORK_TREE="$1" GIT_INDEX_FILE=/tmp/index
    cd "$1"
    git read-tree "$source"
    git update-index -z --add --remove --replace --info-only --stdin <"$2" 2>/dev/null || exit 0
    git diff-index --cached -z --name-only --no-renames "$source" | sort -z >/tmp/differing
    sort -z "$2" | comm -z -23 - /tmp/differing
)
matching "$given/files" "$given/laid_out" >/tmp/matching
narrow -23 </tmp/matching
differing --name-only --ignore-submodules=all "$start" | sort -z | comm -z -12 /tmp/left - >/tmp/files
matching "$PWD" /tmp/files >/tmp/matching
narrow -23 </tmp/matching

# shellcheck disable=SC2016
xargs -0 git diff-tree -r -z --no-renames --ignore-submodules=none "$start" "$source" -- </tmp/left |
    xargs -0rn2 sh -c 'path=$2; set -- $1
        has=$([ "$2" = 160000 ] && git -C "./$path" cat-file -e "$4" 2>/dev/null && echo yes)
        printf "%s %s %s %s\0" "$2" "$4" "$has" "$path"' sh
