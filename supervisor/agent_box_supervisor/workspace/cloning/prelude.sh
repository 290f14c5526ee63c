#!/bin/sh -e
# Goes before every script here. The sandbox's ~/.gitconfig is a copy, holding only the user's name
# and email.
export GIT_CONFIG_NOSYSTEM=1 XDG_CONFIG_HOME=/nonexistent
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1
command -v git >/dev/null || { echo 'git is not installed' >&2; exit 1; }
git config --global safe.directory '*'
git config --global core.quotePath false
