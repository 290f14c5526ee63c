#!/bin/sh -e
# Clones the repository $1 into this folder, at the commit $2. Other arguments go to `git clone`.
top=$1 head=$2
shift 2
git clone -q --no-hardlinks --dissociate --no-checkout "$@" -- "$top" .
git config --remove-section remote.origin
git reset -q --hard "$head"
