#!/bin/sh -e
# overlay.sh FOLDER BYTES [OPTIONS PATH PATH PATH PATH PATH]... -- COMMAND...
# Mounts overlays for a bwrap before 0.11. It runs in a mount namespace of its own, and puts the
# Nth overlay, from 0, at FOLDER/N/view. OPTIONS names the five paths as descriptors 3 to 7,
# because a comma or a colon in a path would be read as part of the options. A throwaway overlay
# can use the empty folders N/upper and N/work.
PATH=/usr/bin:/bin
mount -n -t tmpfs -o "size=$2,mode=700" tmpfs "$1"
cd "$1"
shift 2
n=0
while [ "$1" != -- ]; do
    mkdir $n $n/upper $n/work $n/view
    mount -n -t overlay -o "userxattr,$1" overlay $n/view 3<"$2" 4<"$3" 5<"$4" 6<"$5" 7<"$6"
    n=$((n + 1))
    shift 6
done
shift
unset OLDPWD PWD
exec "$@"
