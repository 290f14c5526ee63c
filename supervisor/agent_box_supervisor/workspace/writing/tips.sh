#!/bin/sh -e
# Prints, for `git pack-objects`, the commits whose history the repository here has already.
git for-each-ref --format='^%(objectname)'
