#!/bin/sh -e
# In the folder $1, prints each further argument OLD:NEW whose OLD is in the history of its NEW.
cd "$1"
shift
for pair; do
    if timeout 20 git merge-base --is-ancestor "${pair%:*}" "${pair#*:}"; then echo "$pair"; fi
done
