#!/bin/sh
# user_shell.sh TASK
# Becomes the user's shell, with a prompt that names the task. Their start-up files are not in the
# sandbox, and without these options bash would replace the prompt, and zsh would offer to make one.
case ${SHELL##*/} in
bash) PS1="(task $1) \\w \\$ " exec "$SHELL" --norc ;;
zsh) PS1="(task $1) %~ %# " exec "$SHELL" -f ;;
*) PS1="(task $1) $ " exec "$SHELL" ;;
esac
