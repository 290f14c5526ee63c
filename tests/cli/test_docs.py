import re
import subprocess
from pathlib import Path

import pytest

from agent_box.cli.main import COMMANDS
from tests.support.box import BIN

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["commands.md", "tasks.md"])
def test_the_shell_examples_run(box, work, page):
    examples = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert examples
    env = box.env | {"PATH": f"{box.env['PATH']}:{BIN}"}
    for example in examples:
        done = subprocess.run(["sh", "-ec", example], env=env, cwd=box.project, capture_output=True)
        assert done.returncode == 0, done


def test_every_command_is_in_the_manual():
    page = (DOCS / "commands.md").read_text()
    assert [name for name in COMMANDS if not re.search(f"`{name}[` ]", page)] == []
