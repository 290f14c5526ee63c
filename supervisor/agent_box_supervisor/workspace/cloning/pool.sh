#!/bin/sh -e
# Adds to the pool $2 whatever it lacks of the repository in the folder $1: the history of each
# object that the file $3 lists, and the LFS files. Nothing that a clone may need is ever removed.
cd "$1"
pool=$2 wanted=$3
common=$(git rev-parse --path-format=absolute --git-common-dir)
lfs=$(git config lfs.storage || echo lfs)
exec 9>"$pool/lock"
flock 9
rm -rf "$pool/incoming" "$pool"/objects/pack/tmp_* "$pool"/objects/pack/.tmp-*
mkdir -p "$pool/objects/pack" "$pool/lfs/objects"

# Copies the files named on stdin from the folder $1 to $2, unless they are there. They are linked
# into place once they are whole, so a kill leaves none cut short.
bring() (
    cd "$2"
    find . -type f | sort >/tmp/present
    sort | comm -23 - /tmp/present >/tmp/missing
    [ -s /tmp/missing ] || exit 0
    mkdir "$pool/incoming"
    cd "$1"
    xargs -d '\n' cp --reflink=auto --parents -t "$pool/incoming" </tmp/missing
    cp -rl "$pool/incoming/." "$2"
    rm -rf "$pool/incoming"
)

if (cd "$common" && [ -d "$lfs/objects" ]); then
    lfs=$(cd "$common" && cd "$lfs/objects" && pwd)
    (cd "$lfs" && find . -type f) | bring "$lfs" "$pool/lfs/objects"
fi

# A partial clone cannot be walked past what it lacks, so the packs that its server sent are copied.
partial=$(cd "$common/objects" && find . -maxdepth 2 -name '*.promisor')
if [ -n "$partial" ]; then
    echo "$partial" | sed 's,^./pack,.,; p; s/promisor$/pack/p; s/pack$/idx/' |
        bring "$common/objects/pack" "$pool/objects/pack"
fi

# A deepened repository has more history behind the same commits, so it starts a new list.
known=$pool/known-$({ echo "$common"; cat "$common/shallow" 2>/dev/null || :; } | git hash-object --stdin)
touch "$known"
cmp -s "$wanted" "$known" && exit
ln -s "$common/objects" /tmp/objects
export GIT_OBJECT_DIRECTORY="$pool/objects"
sed 's/^/^/' "$known" | cat "$wanted" - | GIT_ALTERNATE_OBJECT_DIRECTORIES=/tmp/objects \
    git pack-objects -q --revs --non-empty --window=0 --delta-base-offset \
    ${partial:+--exclude-promisor-objects} "$pool/objects/pack/pack" >/dev/null
cp "$wanted" "$pool/incoming"
mv "$pool/incoming" "$known"

# Each new commit of the user's costs a pack, and git slows down among many.
set -- "$pool"/objects/pack/*.pack
if [ $# -gt 16 ] && [ -z "$(find "$pool/objects/pack" -name '*.promisor')" ]; then
    git init -q --bare --object-format="$(git rev-parse --show-object-format)" /tmp/empty
    git -C /tmp/empty repack -qdn --geometric=2 --no-write-bitmap-index
fi
