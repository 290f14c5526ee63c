"""The JSON Schema of the wire, generated from the types."""

from typing import Any

import msgspec

from .errors import CODES
from .methods import METHODS, NOTIFICATIONS


def json_schema() -> dict[str, Any]:
    """Each method's `params` and `result`, each notification's `params`, and the error kinds."""
    types = [*(type_ for pair in METHODS.values() for type_ in pair), *NOTIFICATIONS.values()]
    references, definitions = msgspec.json.schema_components(types)
    reference = dict(zip(types, references, strict=True))
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "agent-box protocol",
        "methods": {
            name: {"params": reference[params], "result": reference[result]}
            for name, (params, result) in METHODS.items()
        },
        "notifications": {name: {"params": reference[t]} for name, t in NOTIFICATIONS.items()},
        "errors": CODES,
        "$defs": definitions,
    }
