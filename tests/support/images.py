"""A real image, and finding it in what a model was sent."""

import json
import re
import struct
import zlib


def png(width=64, height=64):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    pixels = zlib.compress((b"\0" + b"\xc8\x1e\x1e" * width) * height)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    )


def count_images(request):
    """How many images one request holds, in any provider's format. An agent may re-encode them."""
    return len(re.findall(r'(?:"data": "|;base64,)(?:iVBORw0KGgo|/9j/|UklGR)', json.dumps(request)))
