"""The hosts of the clouds whose requests an account signs, so that there is no key to hold."""

import re
from collections.abc import Mapping

from .model_route import values


def bedrock_hosts(*places: Mapping[str, object]) -> list[str]:
    region = _label(["AWS_REGION", "AWS_DEFAULT_REGION"], places) or "us-east-1"
    services = ("bedrock-runtime", "bedrock", "sts", "portal.sso", "oidc")
    return [*(f"{it}.{region}.amazonaws.com" for it in services), "sts.amazonaws.com"]


def vertex_hosts(*places: Mapping[str, object]) -> list[str]:
    names = ["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION", "VERTEX_LOCATION"]
    names += [name for place in places for name in place if name.startswith("VERTEX_REGION_")]
    regions = {_label([name], places) for name in names} - {"", "global"} or {"us-east5"}
    services = [f"{region}-aiplatform" for region in sorted(regions)]
    services += ["aiplatform", "oauth2", "sts", "iamcredentials"]
    return [f"{it}.googleapis.com" for it in services]


def foundry_hosts(*places: Mapping[str, object]) -> list[str]:
    resource = _label(["ANTHROPIC_FOUNDRY_RESOURCE"], places)
    own = [f"{resource}.services.ai.azure.com"] if resource else []
    return [*own, "login.microsoftonline.com"]


def _label(names: list[str], places: tuple[Mapping[str, object], ...]) -> str:
    """The first value that can be one label of a host's name."""
    found = (it.lower() for it in values(names, *places))
    return next((it for it in found if re.fullmatch(r"[a-z0-9-]{1,50}", it)), "")
