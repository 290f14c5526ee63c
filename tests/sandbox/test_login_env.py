import pytest

from agent_box.core.host import login_env


@pytest.fixture
def ask(box, monkeypatch):
    def with_shell(shell):
        for name, value in (box.env | {"SHELL": str(shell)}).items():
            monkeypatch.setenv(name, value)
        return login_env.login_env.__wrapped__()["PATH"].split(":")

    return with_shell


def test_an_interactive_only_setup_counts_and_chatter_does_not(ask, put):
    put(".profile", "printf 'welcome'; . ~/.bashrc\n")
    put(".bashrc", "case $- in *i*) PATH=/from/nvm:$PATH ;; esac\n")
    assert ask("/bin/bash")[0] == "/from/nvm"


def test_a_shell_that_hangs_when_interactive_is_asked_again(ask, box, monkeypatch):
    monkeypatch.setattr(login_env, "SHELL_SECONDS", 2)
    script = '[ "$1" = -i ] && exec sleep 600\nPATH=/plain:$PATH exec sh -c "$3"'
    assert ask(box.script("shell", script))[0] == "/plain"


@pytest.mark.parametrize("shell", ["/bin/false", "/no/such/shell"])
def test_without_a_working_shell_the_usual_folders_remain(ask, box, shell):
    assert ask(shell) == [str(box.bin), *box.env["PATH"].split(":")]
