"""The bubblewrap sandbox. `survey` looks at the host, `plan` decides, `Sandbox` carries it out."""

from .bwrap import find_bwrap, overlay_works, start_failure
from .limits import limit_mechanisms
from .sandbox import Sandbox
from .spec import Spec, StandIn, View

__all__ = [
    "Sandbox",
    "Spec",
    "StandIn",
    "View",
    "find_bwrap",
    "limit_mechanisms",
    "overlay_works",
    "start_failure",
]
