#!/bin/sh -e
# Goes before every script here. They run with the user's git settings, so that files are checked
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
