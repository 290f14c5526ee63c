"""The build that this supervisor runs, as it was on disk when the process started."""

from agent_box.core.settings.installation import read_build, read_stamp

STAMP = read_stamp()
BUILD = read_build()


def files_replaced() -> bool:
    """Whether this supervisor's installation holds another build by now. Blocks."""
    return read_stamp() != STAMP and read_build() != BUILD
