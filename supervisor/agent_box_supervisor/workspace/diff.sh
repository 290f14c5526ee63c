#!/bin/sh -e
# Follows present.sh. Writes the patch to $2.
# shellcheck disable=SC2154 # present.sh sets the variables.
git diff-tree -r -p -M --binary --abbrev=12 "$(cat "$store/base")" "$now" >"$2"
