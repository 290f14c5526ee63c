"""The `.sh` files in this folder, as commands for a `ScriptRunner`."""

from agent_box_protocol.errors import BoxError

from ..common.shell import read_script


def git_script(*names: str) -> list[str]:
    """The command that runs these scripts in one shell. Add their arguments after it."""
    return ["/bin/sh", "-ec", read_script(__file__, "prelude.sh", *names), "sh"]


def failure(what: str, stderr: bytes) -> BoxError:
    said = " ".join(stderr.decode(errors="replace").split())[:500]
    kind = "storage" if "No space left" in said else "invalid"
    return BoxError(kind, f"{what}: {said or 'git gave no reason'}")
