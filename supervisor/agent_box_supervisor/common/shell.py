"""Reads the `.sh` files that lie beside the modules that run them."""

from pathlib import Path


def read_script(module_file: str, *names: str) -> str:
    """The named scripts, joined into one argument for `sh -c`, without their comment lines.

    Call it while the module is imported, so that an upgrade cannot swap a script under a running
    supervisor.
    """
    texts = ((Path(module_file).parent / name).read_text("utf-8") for name in names)
    lines = (line for text in texts for line in text.splitlines())
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))
