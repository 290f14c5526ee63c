#!/bin/sh -e
# In a throwaway copy of the user's folder, checks out the ref $1 at the commit $2, or else at a new
# commit of the tree $3 with the parent $4. The further arguments are patterns for what may stay.
ref=$1 commit=$2 tree=$3 parent=$4
shift 4
git_dir=$(git rev-parse --absolute-git-dir)
(cd "$git_dir" && rm -rf MERGE_* SQUASH_MSG CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply sequencer)
have_identity
[ -n "$commit" ] || commit=$(git commit-tree --no-gpg-sign ${parent:+-p "$parent"} -m 'To be landed' "$tree")
git update-ref "$ref" "$commit"
git symbolic-ref HEAD "$ref"
# The user may have told git not to look at a file that they changed.
git ls-files -zv >/tmp/tags
sed -zn 's/^[a-z] //p' /tmp/tags | git update-index -z --no-assume-unchanged --stdin
if [ "$(git config --bool core.sparseCheckout)" != true ]; then
    sed -zn 's/^[sS] //p' /tmp/tags | git update-index -z --no-skip-worktree --stdin
fi
git -c checkout.workers=0 read-tree -u --reset HEAD
git clean -ffdq "$@"
# A submodule that lacks the commit stays as the user has it.
[ ! -f .gitmodules ] || git read-tree -u --reset --recurse-submodules HEAD || :
# The pool has these too, and Git LFS looks there.
rm -rf "$git_dir/lfs"
