#!/bin/sh -e
# Takes the commit that the user's hooks let through from the folder $1 into their repository. Prints
# its tree, the paths in which that differs from the tree $2, and its message.
[ -f "$1/commit" ]
take_objects "$1"
commit=$(git rev-parse --verify --end-of-options "$(head -c 64 "$1/commit" | tr -dc 0-9a-f)^{commit}")
git rev-list --quiet --objects --missing=allow-promisor "$commit^{tree}" --not "$2"
section tree
git rev-parse "$commit^{tree}" | lines
section changed
git diff-tree -r -z --name-only --no-renames --ignore-submodules=none "$2" "$commit"
section message
git cat-file commit "$commit" | sed '1,/^$/d' | head -c 1000000 | tr -d '\0'
