#!/bin/sh
# The first thing that runs in a sandbox. It reports that it is ready, and goes on to the command
# only when the supervisor sends a line. If the supervisor is gone, the read fails and nothing runs.
printf R && read -r _ || exit
