#!/bin/sh -e
# Goes before every user's script. Those run with the user's git settings, so that files are checked
# out as theirs are, but with no hook. ~/.gitconfig is a copy that ends with the sandbox.
export LC_ALL=C GIT_OPTIONAL_LOCKS=0 GIT_LITERAL_PATHSPECS=1 GIT_NO_LAZY_FETCH=1
command -v git >/dev/null || { echo 'git is not installed' >&2; exit 1; }
git config --global safe.directory '*'

# Gives every later git command the setting $1 with the value $2.
override() {
    : "${GIT_CONFIG_COUNT:=0}"
    export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
    export GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}
override core.hooksPath /dev/null
override core.fsmonitor false
override core.safecrlf false
override submodule.recurse false
override protocol.allow never
# An LFS file that the user never downloaded stays a pointer, as theirs is, with no attempt to wait on.
override lfs.url file:///nonexistent
override lfs.skipDownloadErrors true

section() { printf '\0%s\0' "$1"; }
lines() { tr '\n' '\0'; }

# Lets git commit for a user who has set no name or address.
have_identity() {
    git config user.name >/dev/null || override user.name agent-box
    git config user.email >/dev/null || override user.email agent-box@localhost
}

# Makes git treat the current folder as a repository with nothing tracked.
pretend_repository() {
    git init -q --bare --template= /tmp/pretend
    export GIT_DIR=/tmp/pretend GIT_WORK_TREE="$PWD"
}
