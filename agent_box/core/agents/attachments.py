"""The files that come with a prompt, as an agent gets them. No I/O happens here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

# Anthropic's API refuses an image of more than 5 MB in base64, and then the whole conversation.
MAX_INLINE_BYTES = 3_750_000
MAX_INLINE_TOTAL_BYTES = 15_000_000

# The formats that every provider's models take.
_SIGNATURES = {
    ".png": rb"\x89PNG\r\n\x1a\n",
    ".jpg": rb"\xff\xd8\xff",
    ".gif": rb"GIF8[79]a",
    ".webp": rb"(?s)RIFF....WEBP",
}
MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}


@dataclass(frozen=True)
class Attached:
    path: str  # the same on the host and in the sandbox
    media_type: str | None  # None for anything but an image
    data: bytes | None = field(default=None, repr=False)  # for an agent that takes images inline


def image_suffix(start: bytes) -> str:
    """The suffix of the image that begins so, or nothing. A file's name may mislead."""
    return next((it for it in _SIGNATURES if re.match(_SIGNATURES[it], start)), "")


def paragraph_naming(files: Sequence[Attached]) -> str:
    heading = "The user attached these files. They are read-only, and not part of the project:"
    return "\n".join([heading, *(file.path for file in files)])
