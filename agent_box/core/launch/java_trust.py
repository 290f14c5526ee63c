"""Java's list of authorities, with the sandbox's own added. Java reads no variable for one."""

import base64
import hashlib
import os
import re
import struct
from collections.abc import Iterable

from ..host.disk import Disk

MAX_STORE_BYTES = 4 << 20

_JKS = struct.pack("!II", 0xFEEDFEED, 2)
# A store ends in a digest of its password, these words and its content. All JDKs share that.
_DIGEST_START = "changeit".encode("utf-16-be") + b"Mighty Aphrodite"
_DIGEST_BYTES = 20
_DEBIANS = "/etc/ssl/certs/java/cacerts"


def find_stores(disk: Disk, search: str, java_home: str | None) -> dict[str, bytes]:
    """By its real path, the store of the system, of JAVA_HOME and of the `java` in `search`."""
    programs = (disk.follow(f"{it}/java").real for it in search.split(":") if it.startswith("/"))
    homes = [os.path.dirname(os.path.dirname(it)) for it in programs if disk.is_executable(it)][:1]
    homes += [java_home] if java_home else []
    paths = [f"{home}/{jre}lib/security/cacerts" for home in homes for jre in ("", "jre/")]
    real = {disk.follow(path).real for path in (_DEBIANS, *paths)}
    return {it: os.fsencode(disk.read(it, MAX_STORE_BYTES)) for it in real if disk.is_file(it)}


def with_authorities(store: bytes, added: str, system: str) -> bytes:
    """A JKS store with the PEM certificates in `added`. `system` replaces another format."""
    count, entries = 0, b""
    if store.startswith(_JKS):
        count, entries = int.from_bytes(store[8:12]), store[12:-_DIGEST_BYTES]
    else:
        added += system
    new = list(_entries(added))
    content = _JKS + (count + len(new)).to_bytes(4) + entries + b"".join(new)
    return content + hashlib.sha1(_DIGEST_START + content, usedforsecurity=False).digest()


def _entries(certificates: str) -> Iterable[bytes]:
    blocks = re.findall(r"BEGIN CERTIFICATE-----([^-]+)", certificates)
    for number, block in enumerate(blocks):
        alias, encoded = b"agent-box-%d" % number, base64.b64decode(block + "==")
        # A trusted certificate has the tag 2, an alias, a date, a type and its bytes.
        head = struct.pack("!IH", 2, len(alias)) + alias + struct.pack("!QH", 0, 5) + b"X.509"
        yield head + len(encoded).to_bytes(4) + encoded
