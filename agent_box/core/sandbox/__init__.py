"""The bubblewrap sandbox. `survey` looks at the host, `plan` decides, `Sandbox` carries it out."""

from .bwrap import find_bwrap, start_failure
from .limits import limit_mechanisms
from .overlays import can_overlay
from .sandbox import Sandbox
from .spec import PrivateCopy, Spec

__all__ = [
    "PrivateCopy",
    "Sandbox",
    "Spec",
    "can_overlay",
    "find_bwrap",
    "limit_mechanisms",
    "start_failure",
]
