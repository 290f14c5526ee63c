"""Java's list of authorities, with the sandbox's own added. Java reads no variable for one."""

import base64
import hashlib
import os
import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

from ..host.disk import Disk

MAX_STORE_BYTES = 4 << 20

_JKS = struct.pack("!II", 0xFEEDFEED, 2)
# A store ends in a digest of its password, these words and its content. All JDKs share that.
_DIGEST_START = "changeit".encode("utf-16-be") + b"Mighty Aphrodite"
_DIGEST_BYTES = 20
_DEBIANS = "/etc/ssl/certs/java/cacerts"


class JavaStore(NamedTuple):
    size: int  # how many entries it has
    entries: bytes


def find_stores(
    disk: Disk, search: str, java_home: str | None, system: str
) -> dict[str, JavaStore]:
    """By its real path, the store of the system, of JAVA_HOME and of the `java` in `search`."""
    programs = (disk.follow(f"{it}/java").real for it in search.split(":") if it.startswith("/"))
    homes = [os.path.dirname(os.path.dirname(it)) for it in programs if disk.is_executable(it)][:1]
    homes += [java_home] if java_home else []
    paths = [f"{home}/{jre}lib/security/cacerts" for home in homes for jre in ("", "jre/")]
    real = {disk.follow(path).real for path in (_DEBIANS, *paths)}
    files = (it for it in real if disk.is_file(it))
    return {it: _parse(os.fsencode(disk.read(it, MAX_STORE_BYTES)), system) for it in files}


def with_authorities(store: JavaStore, added: str) -> list[bytes]:
    """The parts of a JKS file that also has the PEM certificates in `added`."""
    new = list(_entries(added, b"agent-box"))
    parts = [_JKS, (store.size + len(new)).to_bytes(4), store.entries, b"".join(new)]
    digest = hashlib.sha1(_DIGEST_START, usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return [*parts, digest.digest()]


def _parse(store: bytes, system: str) -> JavaStore:
    """The PEM certificates in `system` stand in for a store of another format."""
    if store.startswith(_JKS):
        return JavaStore(int.from_bytes(store[8:12]), store[12:-_DIGEST_BYTES])
    entries = list(_entries(system, b"system"))
    return JavaStore(len(entries), b"".join(entries))


def _entries(certificates: str, name: bytes) -> Iterable[bytes]:
    blocks = re.findall(r"BEGIN CERTIFICATE-----([^-]+)", certificates)
    for number, block in enumerate(blocks):
        alias, encoded = b"%s-%d" % (name, number), base64.b64decode(block + "==")
        # A trusted certificate has the tag 2, an alias, a date, a type and its bytes.
        head = struct.pack("!IH", 2, len(alias)) + alias + struct.pack("!QH", 0, 5) + b"X.509"
        yield head + len(encoded).to_bytes(4) + encoded
