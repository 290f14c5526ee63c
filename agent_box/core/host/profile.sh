# shellcheck shell=sh disable=SC2154
# A login shell's start-up file inside the sandbox. The line before this text sets given_path.
# /etc/profile replaces PATH, and the user's own files, which would build it up again, are absent.
case ":$PATH:" in
*":$given_path:"*) ;;
*) export PATH="$given_path:$PATH" ;;
esac
unset given_path
