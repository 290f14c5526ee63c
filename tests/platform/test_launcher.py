"""The script that wsl.exe runs to find agent-box, against start-up files that people have."""

import subprocess

import pytest

from agent_box.core.windows import wsl_command

ARGS = ["relay", "a b", "$HOME", "中'文\""]


def launch(box, shell):
    command = wsl_command(ARGS, "Ubuntu")
    env = {"HOME": str(box.user_home), "PATH": "/usr/bin:/bin", "SHELL": shell}
    argv = command[command.index("--exec") + 1 :]
    done = subprocess.run(argv, env=env, input="request\n", capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


@pytest.fixture
def program(box):
    return box.script("agent-box", 'printf "%s\\n" "$@" "$AGENT_BOX_HOME"; cat')


@pytest.mark.parametrize(("shell", "file"), [("bash", ".profile"), ("zsh", ".zshrc")])
def test_a_chatty_profile_gives_its_settings_and_nothing_else(box, program, shell, file):
    (box.user_home / "my tools").mkdir()
    program.rename(box.user_home / "my tools/agent-box")
    (box.user_home / file).write_text(
        'echo Welcome; echo oops >&2; read answer\nexport AGENT_BOX_HOME="/my state"\n'
        'PATH="$HOME/my tools:$PATH"\n'
    )
    assert launch(box, f"/usr/bin/{shell}") == [*ARGS, "/my state", "request"]


@pytest.mark.parametrize("profile", ["exec sh", "exit 1", "exec sleep 600"])
def test_a_profile_that_never_answers_leaves_the_usual_place(box, program, profile):
    (box.user_home / ".profile").write_text(profile)
    assert launch(box, "/bin/bash") == [*ARGS, "", "request"]
