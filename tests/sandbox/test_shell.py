"""`$SHELL` is the user's own, and always names a shell that runs inside."""

import pytest

RUN_IT = '"$SHELL" -c \'echo "$SHELL"\''


@pytest.mark.parametrize("shell", ["/bin/bash", "/bin/sh", "/usr/bin/zsh"])
def test_the_clients_shell_reaches_the_worker(box, shell):
    assert box.cli("run", "--", "sh", "-c", RUN_IT, env={"SHELL": shell}).stdout == f"{shell}\n"


def test_a_shell_in_home_is_shown_though_it_is_not_on_path(box, put, link):
    shell = link("current/fish", put("shells/fish", '#!/bin/sh\nexec sh "$@"\n'))
    assert box.stdout(RUN_IT, client_env=box.env | {"SHELL": str(shell)}) == f"{shell}\n"


@pytest.mark.parametrize("shell", ["", "/no/such/zsh", "/usr/sbin/nologin", r"C:\Git\bash.exe"])
def test_bash_replaces_a_shell_that_cannot_run(box, shell):
    assert box.stdout(RUN_IT, client_env=box.env | {"SHELL": shell}) == "/bin/bash\n"


def test_a_remote_client_gets_this_machines_login_shell(box):
    box.cli("status", env={"SHELL": "/bin/sh"})
    assert box.stdout(RUN_IT, client_env={"SHELL": "/bin/bash"}) == "/bin/sh\n"
