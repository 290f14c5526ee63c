"""Tells a setting from a secret, by its name and by the look of its value. No I/O."""

import re

REMOVED = "REMOVED"

_SECRET_NAME = re.compile(
    r"token|passw|passphrase|secret|credential|cookie|header|apikey|keyfile|certfile|username"
    r"|client.cert|auth($|[^a-z])|(^|[^a-z])(authorization|key|pass|pwd|pat|otp|login)($|[^a-z])"
)
_URL = re.compile(
    r"(?P<scheme>(?<![\w+.-])[\w+.-]+://)(?P<user>[^/\s]*@)?(?P<host>[^/\s?#,|\"']*)"
    r"(?P<path>[^\s?#,|\"']*)(?P<query>[?#][^\s,|\"']*)?"
)
# A long run that mixes letters and digits, as in the address of a private package index.
_RANDOM = r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16,}"
_TOKEN_IN_PATH = re.compile(rf"(?<![A-Za-z0-9]){_RANDOM}")
_SECRET_TEXT = re.compile(
    r"(?i:\bbearer +\S|authorization:|(token|passw(or)?d|secret|api.?key)\w{0,30}[\"']? *[=:] *\S"
    r"|--(token|password|secret|api-key) +\S)"
    r"|\s(-u|--user) *[\"']?[^\s:]{1,99}:\S|\b(gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-)\w{4}"
    # Such a run in a file's path is a hash, as under /nix/store.
    rf"|(^|[\s=:\"'])([\w-]{{0,20}}[_-])?{_RANDOM}"
)


def names_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
    return bool(_SECRET_NAME.search(words))


def without_logins(text: str) -> str:
    """`text`, with no user, password, query or token in its URLs.

    The URLs themselves stay. Without them a tool would fetch a private package's name from the
    public index, and say nothing.
    """

    def plain(url: re.Match[str]) -> str:
        user = url["user"] if url["user"] == "git@" else ""
        path = _TOKEN_IN_PATH.sub(REMOVED, url["path"]) if url["host"] else url["path"]
        return f"{url['scheme']}{user}{url['host']}{path}"

    return _URL.sub(plain, text)


def holds_secret(text: str) -> bool:
    return without_logins(text) != text or bool(_SECRET_TEXT.search(_URL.sub("URL", text)))
