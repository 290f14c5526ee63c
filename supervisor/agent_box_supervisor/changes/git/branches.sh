#!/bin/sh -e
# Prints, for each folder among the arguments, the ref that its repository has checked out.
for folder; do
    printf '%s\0' "$(git -C "$folder" symbolic-ref -q HEAD || :)"
done
