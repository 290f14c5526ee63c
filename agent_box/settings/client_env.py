"""Which of a client's variables follow its request into the sandbox."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

PROXY_NAMES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
CA_NAMES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
)
_NAMES = ("PATH", "HOME", "LANG", "LANGUAGE", "TZ", *CA_NAMES)


def client_env(environ: Mapping[str, str]) -> dict[str, str]:
    """PATH, HOME, locale, time zone, proxy and CA settings; never a token."""
    return {
        name: environ[name]
        for name in environ
        if name in _NAMES or name.startswith("LC_") or name.lower() in PROXY_NAMES
    }
