#!/bin/sh -e
# In the user's repository, finds the branch that has taken over the commit $2, which was put on the
# ref $1. It tries the ref that is checked out, and then the ref $3. Prints the ref, its tip, and
# whether it is checked out.
made=$1 commit=$2
mkdir /tmp/objects
GIT_ALTERNATE_OBJECT_DIRECTORIES=$(git rev-parse --path-format=absolute --git-path objects)
export GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_OBJECT_DIRECTORY=/tmp/objects
current=$(git symbolic-ref -q HEAD || :)

# A squash, a rebase and a cherry-pick all leave other commits with the same changes.
has_it() {
    fork=$(git merge-base "$1" "$commit") || return 1
    [ "$fork" != "$commit" ] || return 0
    [ "$fork" != "$1" ] || return 1
    whole=$(git diff-tree -p --binary "$fork" "$commit" | git patch-id --stable | cut -d' ' -f1)
    [ -n "$whole" ] || return 1
    ! git rev-list -200 "$fork..$1" | git diff-tree --stdin -p --binary | git patch-id --stable |
        grep -q "^$whole " || return 0
    tree=$(merged_tree "$fork" "$1" "$commit") && [ ! -s /tmp/conflicts ] &&
        [ "$tree" = "$(git rev-parse "$1^{tree}")" ]
}
for ref in "$current" "$3"; do
    [ "${ref:-$made}" != "$made" ] || continue
    tip=$(git rev-parse -q --verify "$ref") || continue
    has_it "$tip" || continue
    printf '%s\0' "$ref" "$tip" "$([ "$ref" != "$current" ] || echo yes)"
    break
done
