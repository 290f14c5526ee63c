#!/bin/sh -e
# For each N.yours, N.start and N.theirs in this folder, makes N.merged unless the changes overlap.
for yours in *.yours; do
    number=${yours%.*}
    if git merge-file -q "$yours" "$number.start" "$number.theirs" 2>/dev/null; then
        mv "$yours" "$number.merged"
    fi
done
