#!/bin/sh
# Runs the command in a session of its own, on the terminal that the supervisor made in the sandbox.
exec /usr/bin/setsid --wait --ctty /usr/bin/env --default-signal "$@" <>/dev/pts/0 >&0 2>&0
