"""Tells secrets from ordinary settings. No I/O.

Names and values are each judged at two levels, because a false alarm costs more in some places:

- `is_secret`, `names_secret` and `holds_secret` need good evidence. They are for files whose other
  settings must keep working, so `MAX_TOKENS=9` and a commit's hash pass.
- `may_name_secret` and `may_hold_secret` catch all of that, and whatever else is suspicious. They
  are for settings that a sandbox can do without.
"""

import re

REMOVED = "REMOVED"

# Names are matched as lower-case words that are joined by `_`.
_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?:api|access|secret|private)?keys?|(?:auth|access|refresh)?token|secrets?|pass|"
    r"\w*password|passwd|passphrase|pat|auth|authorization|bearer|credentials?|cookie|headers|dsn)"
    r"(?:_helper|_id|_?\d+)?$"
)
# These settings give the name of a variable that holds a secret, and hold none themselves.
_POINTER_NAME = re.compile(r"(?:^|_)env_(?:key|http_headers)$")
_SUSPICIOUS_NAME = re.compile(
    r"token|passw|passphrase|secret|credential|cookie|header|apikey|keyfile|certfile|username"
    r"|client.cert|auth($|[^a-z])|(^|[^a-z])(authorization|key|pass|pwd|pat|otp|login)($|[^a-z])"
)
_KEY_FILE_NAME = re.compile(
    r".+\.(key|p12|pfx|ppk|jks)|id_(rsa|dsa|ecdsa|ed25519)(_[\w-]+)?", re.IGNORECASE
)

# A long run that mixes letters and digits, as in the address of a private package index.
_RANDOM = r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16,}"
_TOKEN_PREFIX = r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)"
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----")
_HARMLESS_VALUE = re.compile(
    r"(?:Bearer )?(?:\$\{?\w+\}?|\{env:\w+\})"  # a reference to a variable
    r"|(?:(?:ctrl|alt|shift|meta|cmd)\+)+\w+"  # a key on the keyboard
    r"|true|false|null|none|auto|oauth"
)
_SECRET_VALUE = re.compile(
    rf"(?:{_TOKEN_PREFIX}|\b(?:AKIA|AIza|eyJ))[\w-]{{8}}"
    r"|(?i:\bBearer +[\w.~+/-]{8})"
    rf"|://(?:[^/\s:@]*:[^/\s@]+|{_RANDOM})@"  # a password or a token as a URL's login
    r"|(?i:(?:key|token|secret|password)=[^\s&$\"'{]{4})"
)
_SUSPICIOUS_VALUE = re.compile(
    r"(?i:\bbearer +\S|authorization:|(token|passw(or)?d|secret|api.?key)\w{0,30}[\"']? *[=:] *\S"
    r"|--(token|password|secret|api-key) +\S)"
    rf"|\s(-u|--user) *[\"']?[^\s:]{{1,99}}:\S|{_TOKEN_PREFIX}\w{{4}}"
    # A random run does not count after a slash: in a file's path it is a hash, as in /nix/store.
    rf"|(^|[\s=:\"'])([\w-]{{0,20}}[_-])?{_RANDOM}"
)
_URL = re.compile(
    r"(?P<scheme>(?<![\w+.-])[\w+.-]+://)(?P<user>[^/\s]*@)?(?P<host>[^/\s?#,|\"']*)"
    r"(?P<path>[^\s?#,|\"']*)(?P<query>[?#][^\s,|\"']*)?"
)
_TOKEN_IN_PATH = re.compile(rf"(?<![A-Za-z0-9]){_RANDOM}")


def is_secret(name: str, value: object) -> bool:
    """Whether a setting's value is a secret, by the setting's name or by the look of the value."""
    if not isinstance(value, str) or not value or _HARMLESS_VALUE.fullmatch(value):
        return False
    return names_secret(name) or holds_secret(value)


def names_secret(name: str) -> bool:
    """Whether `name` ends in a word for a secret, as `GH_TOKEN` and `apiKey` do."""
    words = _words(name)
    return bool(_SECRET_NAME.search(words)) and not _POINTER_NAME.search(words)


def may_name_secret(name: str) -> bool:
    """Whether `name` has anything to do with logging in."""
    return names_secret(name) or bool(_SUSPICIOUS_NAME.search(_words(name)))


def holds_secret(text: str) -> bool:
    """Whether `text` holds a known kind of token, a private key or a URL with a password."""
    return bool(_SECRET_VALUE.search(text)) or holds_private_key(text)


def may_hold_secret(text: str) -> bool:
    """Like `holds_secret`, but also true for random-looking text and any login or query in URLs."""
    return (
        holds_secret(text)
        or without_logins(text) != text
        or bool(_SUSPICIOUS_VALUE.search(_URL.sub("URL", text)))
    )


def names_key_file(file_name: str) -> bool:
    """Whether a file's name says that it is a private key. A `.pem` file's name does not tell."""
    return bool(_KEY_FILE_NAME.fullmatch(file_name))


def holds_private_key(text: str) -> bool:
    """Whether `text` holds a private key in the PEM, OpenSSH or PGP format."""
    return bool(_PRIVATE_KEY.search(text))


def without_logins(text: str) -> str:
    """`text`, with no user, password, query or token in its URLs.

    The URLs themselves stay. Without them a tool would silently fetch a private package's name from
    the public index.
    """

    def plain(url: re.Match[str]) -> str:
        user = url["user"] if url["user"] == "git@" else ""
        path = _TOKEN_IN_PATH.sub(REMOVED, url["path"]) if url["host"] else url["path"]
        return f"{url['scheme']}{user}{url['host']}{path}"

    return _URL.sub(plain, text)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
