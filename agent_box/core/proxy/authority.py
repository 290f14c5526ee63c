"""This type stands alone, so that the program that makes certificates loads little else."""

from typing import NamedTuple


class Authority(NamedTuple):
    """A certificate authority for one sandbox, in PEM. Only the proxy gets its key."""

    certificate: str
    key: str
