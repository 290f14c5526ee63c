#!/bin/sh -e
# Puts a new copy of the repository in the folder $1 back to its last commit, or for a submodule to
# the commit that the repository in the folder $2 names. The file $3 has further ignore rules.
# Prints that commit.
cd "$1"
git_dir=$(git rev-parse --absolute-git-dir)
git update-ref -d refs/stash
(cd "$git_dir" && rm -rf MERGE_* CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply sequencer)
override core.excludesFile "$3"
commit=$(git rev-parse HEAD)
if [ -n "$2" ]; then
    named=$(git -C "$2" rev-parse "HEAD:${1#"$2"/}")
    git cat-file -e "$named^{commit}" || exit 3
    [ "$named" = "$commit" ] || git update-ref --no-deref HEAD "$named"
    commit=$named
fi
git clean -ffdq
# The user may have told git not to look at a file that they changed.
git ls-files -zv >/tmp/tags
sed -zn 's/^[a-z] //p' /tmp/tags | git update-index -z --no-assume-unchanged --stdin
if [ "$(git config --bool core.sparseCheckout)" != true ]; then
    sed -zn 's/^[sS] //p' /tmp/tags | git update-index -z --no-skip-worktree --stdin
fi
git -c checkout.workers=0 read-tree -u --reset HEAD
# The pool has these too, and Git LFS looks there.
rm -rf "$git_dir/lfs"
echo "$commit"
