#!/bin/sh -e
# overlay.sh FOLDER BYTES SOURCE... -- COMMAND...
# Does what --tmp-overlay does, for a bwrap before 0.11. It runs in a mount namespace of its own,
# and puts the view of the Nth SOURCE, from 0, at FOLDER/N/view.
PATH=/usr/bin:/bin
mount -n -t tmpfs -o "size=$2,mode=700" tmpfs "$1"
cd "$1"
shift 2
n=0
while [ "$1" != -- ]; do
    mkdir $n $n/upper $n/work $n/view
    # By descriptor, because a comma or a colon in the path would be read as part of the options.
    mount -n -t overlay -o "userxattr,lowerdir=/proc/self/fd/0,upperdir=$n/upper,workdir=$n/work" \
        overlay $n/view <"$1"
    n=$((n + 1))
    shift
done
shift
unset OLDPWD PWD
exec "$@"
