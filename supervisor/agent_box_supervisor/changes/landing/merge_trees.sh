#!/bin/sh -e
# Prints the tree $2 with the changes from $1 to $3, the tree of $2 itself, and the conflicts.
tree=$(merged_tree "$1" "$2" "$3")
printf '%s\0' "$tree" "$(git rev-parse "$2^{tree}")"
cat /tmp/conflicts
