"""The build that this supervisor runs, as it was on disk when the process started."""

from functools import lru_cache

from agent_box.core.settings.installation import read_build, read_stamp

STAMP = read_stamp()
BUILD = read_build()


def files_replaced() -> bool:
    """Whether this supervisor's installation holds another build by now. Blocks."""
    return (stamp := read_stamp()) != STAMP and _build_with(stamp) != BUILD


@lru_cache(maxsize=1)
def _build_with(stamp: str) -> str:
    """Cached bytecode changes a stamp too, and the files are then read only once."""
    return read_build()
