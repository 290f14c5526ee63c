#!/bin/sh
# Runs a set-up. If that succeeds, this says so and keeps the sandbox alive until its stdin ends.
# The command gets neither that stdin nor that stderr.
"$@" </dev/null 2>&1 || exit
printf '\0' >&2
read -r _
exit 0
