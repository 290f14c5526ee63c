#!/bin/sh -e
# Goes before every script that compares or lists. They run without the user's settings.
export GIT_CONFIG_NOSYSTEM=1 XDG_CONFIG_HOME=/nonexistent GIT_ALLOW_PROTOCOL=none
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1
command -v git >/dev/null || { echo 'git is not installed' >&2; exit 1; }
printf '[safe]\ndirectory = *\n[core]\nquotePath = false\n' >~/.gitconfig

section() { printf '\0%s\0' "$1"; }
lines() { tr '\n' '\0'; }
