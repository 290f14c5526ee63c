"""Certificate authorities that each serve one sandbox, and the certificates that they issue.

The library is large, so lasting processes run this as a program. With a number, it prints that many
new authorities in JSON. With none, it reads a host and an authority, and prints what `issue` gives.
"""

import json
import os
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ..settings.allowed_hosts import Host, parse_address
from .authority import Authority

# A supervisor makes authorities ahead of need. Their keys are never on a disk, and end with it.
AUTHORITY_DAYS = 3650
HOST_DAYS = 365


def new_authority() -> Authority:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"agent-box sandbox {os.urandom(4).hex()}")
    usage = x509.KeyUsage(
        key_cert_sign=True,
        crl_sign=True,
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
    builder = (
        _builder(name, name, key, AUTHORITY_DAYS)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(usage, critical=True)
    )
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    return Authority(certificate.decode(), _pem(key).decode())


def issue(host: Host, authority: Authority) -> bytes:
    """A new key and its certificate for `host`, in PEM."""
    issuer = x509.load_pem_x509_certificate(authority.certificate.encode())
    signer = load_pem_private_key(authority.key.encode(), None)
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    key = ec.generate_private_key(ec.SECP256R1())
    # A program that reaches a loopback address may have asked for `localhost`.
    names = [x509.DNSName(host)] if isinstance(host, str) else [x509.IPAddress(host), _LOCALHOST]
    signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    builder = (
        _builder(_name(str(host)[-64:]), issuer.subject, key, HOST_DAYS)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(signed_by, critical=False)
    )
    return _pem(key) + builder.sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM)


_LOCALHOST: x509.GeneralName = x509.DNSName("localhost")


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, days: int
) -> x509.CertificateBuilder:
    now, public = datetime.now(UTC), key.public_key()
    start, end = now - timedelta(days=2), now + timedelta(days=days)
    builder = x509.CertificateBuilder(
        issuer, subject, public, x509.random_serial_number(), start, end
    )
    return builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


if __name__ == "__main__":
    if sys.argv[1:]:
        json.dump([new_authority() for _ in range(int(sys.argv[1]))], sys.stdout)
    else:
        asked, signer = json.load(sys.stdin)
        with suppress(ValueError):
            asked = parse_address(asked)
        sys.stdout.buffer.write(issue(asked, Authority(*signer)))
