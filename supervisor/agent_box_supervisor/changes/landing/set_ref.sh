#!/bin/sh -e
# Sets the ref $1 of the user's repository to the commit $2, if it is at $3 or that is not given.
git update-ref -m agent-box "$@"
