#!/bin/sh -e
# Merges each N.yours, N.start and N.theirs in the folder $1. The result is N.merged, or N.marked if
# it has conflict markers. Where N.path names the file, its `merge` attribute here is obeyed. Where
# N.side says --ours or --theirs, N.marked has that side's lines in place of each pair of markers.
work=$1
git rev-parse --git-dir >/dev/null 2>&1 || pretend_repository
for yours in "$work"/*.yours; do
    n=${yours%.*} driver=text command='' union=''
    if [ -f "$n.path" ]; then
        driver=$(git check-attr -z --stdin merge <"$n.path" | cut -zf1 | sed -zn 3p | tr -d '\0')
        [ "$driver" != unspecified ] || driver=$(git config merge.default || echo text)
        command=$(git config "merge.$driver.driver" || :)
    fi
    if [ -n "$command" ]; then
        # shellcheck disable=SC2016
        command=$(printf '%s\n' "$command" | sed 's/%O/$O/g; s/%A/$A/g; s/%B/$B/g; s/%L/7/g; s/%P/"$P"/g')
        cp "$n.start" /tmp/O && cp "$yours" /tmp/A && cp "$n.theirs" /tmp/B
        if O=/tmp/O A=/tmp/A B=/tmp/B P=$(tr -d '\0' <"$n.path") sh -c "$command" >&2; then
            cp /tmp/A "$n.merged"
        fi
        continue
    fi
    case $driver in
    unset | binary) continue ;;
    union) union=--union ;;
    esac
    status=0
    [ ! -f "$n.side" ] || cp "$yours" "$n.sided"
    git merge-file -q $union -L 'your version' -L start -L 'this task' \
        "$yours" "$n.start" "$n.theirs" 2>/dev/null || status=$?
    if [ $status = 0 ]; then
        mv "$yours" "$n.merged"
    elif [ $status -lt 128 ] && [ -f "$n.side" ]; then
        git merge-file -q "$(cat "$n.side")" "$n.sided" "$n.start" "$n.theirs"
        mv "$n.sided" "$n.marked"
    elif [ $status -lt 128 ]; then
        mv "$yours" "$n.marked"
    fi
done
