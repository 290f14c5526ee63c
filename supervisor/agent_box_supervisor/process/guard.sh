#!/bin/sh
# Leads the process group in which sandboxes start. The supervisor holds the other end of stdin, so
# the read returns when the supervisor dies, and any sandbox that is still half built is killed.
trap '' HUP INT TERM
read -r _
kill -KILL 0
