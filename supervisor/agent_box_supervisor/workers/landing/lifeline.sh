#!/bin/sh
# Runs the further arguments with the file $1 as their input. If the supervisor dies, this script's
# own input ends, and the whole process group is killed.
given=$1
shift
exec 3<&0
(read -r _ <&3; kill -s KILL 0) &
watcher=$!
"$@" <"$given" 3<&-
status=$?
kill "$watcher"
exit $status
