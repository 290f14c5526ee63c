"""The bubblewrap sandbox. `survey` looks at the host, `plan` decides, `Sandbox` carries it out."""

from .bwrap import find_bwrap, start_failure
from .limits import limit_mechanisms
from .sandbox import Sandbox
from .spec import Spec

__all__ = ["Sandbox", "Spec", "find_bwrap", "limit_mechanisms", "start_failure"]
