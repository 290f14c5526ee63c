"""A project on a drive that ignores letter case and keeps no modes, as `/mnt/c` does."""

import subprocess

import pytest

from tests.support import drives
from tests.support.copies import COMMIT, default_only, huge, many, warned

pytestmark = [pytest.mark.root, pytest.mark.usefixtures("repo")]
caseless = drives.caseless


@pytest.fixture
def project(sh, caseless):
    (folder := caseless / "project").mkdir()
    script = f"""git init -qb main; printf '*.LOG\\n.env\\nnode_modules\\n' >.gitignore
        echo true >tool; echo 1 >Notes; git add --chmod=+x tool; {COMMIT} first"""
    sh(script, folder)
    return folder


def test_a_task_sees_no_secret_and_changes_no_mode(sh, project, agent, changed, take):
    sh(many("node_modules") + "; echo TOKEN=DECOY0123456789 >.env", project)
    script = """cat .env .ENV 2>&- | grep -c DECOY || :; git status -s; ./tool; rm -r node_modules;
        echo : >>tool; mv Notes notes; touch a.log"""
    assert agent(script.replace("\n", ""), cwd=str(project))["report"] == "0"
    assert changed() - {"Notes"} == {"tool", "notes"}
    take()
    assert sh("ls; git diff --summary", project) == "node_modules\nnotes\ntool\n"


@default_only
def test_no_spelling_opens_a_secret_in_a_folder_too_large_to_copy(sh, project, agent):
    script = """mkdir -p data.log/{sub,big,crowd}; cd data.log; echo row >sub/table
        echo TOKEN=DECOY0123456789 | tee sub/.env crowd/.env; cd crowd; seq 1001 | xargs touch"""
    sh(script, project)
    # The drive has no room for a huge file.
    subprocess.run(["mount", "-t", "tmpfs", "none", project / "data.log/big"], check=True)
    sh(huge("data.log/big/file"), project)
    script = """cd data.log; cat {sub,SUB,crowd}/{.env,.ENV} 2>&- | grep -c DECOY || :;
        cat sub/table; test -s big/file; touch new sub/new 2>&1 | grep -c Read-only"""
    worker = agent(script.replace("\n", ""), cwd=str(project))
    assert (worker["report"], worker["files"]) == ("0\nrow\n2", [])
    assert "lacks the files in data.log/crowd" in warned(worker)
