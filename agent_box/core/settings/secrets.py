"""Tells secrets from ordinary settings. No I/O.

Names and values are each judged at two levels, because a false alarm costs more in some places:

- `is_secret`, `names_secret` and `holds_secret` need good evidence. They are for files whose other
  settings must keep working, so `MAX_TOKENS=9` and a commit's hash pass.
- `may_name_secret` and `may_hold_secret` catch all of that, and whatever else is suspicious. They
  are for settings that a sandbox can do without.

`is_real_secret` and `mask_secrets` are for a project's own files, where a false alarm breaks the
project. They also pass placeholders, and they find the secret inside a longer value.
"""

import re
from enum import Enum, auto

REMOVED = "REMOVED"

# Names are matched as lower-case words that are joined by `_`.
_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?:api|access|secret|private)?keys?|(?:auth|access|refresh)?token|secrets?|pass|"
    r"[^\W_]*password|passwd|passphrase|pat|auth|authorization|bearer|credentials?|cookie|headers"
    r"|dsn)(?:_helper|_id|_?\d+)?$"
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
_TOKEN_PREFIX = (
    r"\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|whsec_|pypi-AgE"
    r"|(?:npm|hf)_(?=[A-Za-z0-9]{30}))"
)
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

# These names leave no doubt. Others, such as `SORT_KEY` or `AUTH`, often hold an ordinary word.
_PASSWORD_NAME = re.compile(
    r"(?:password|passwd|passphrase|secret|token|secret_key_base|_pwd|(?:^|_)(?:pass|pw|pat)"
    r"|(?:api|access|secret|private|master|signing|encryption|account)_?keys?|^_auth|auth_ident)"
    r"(?:_?\d{1,9})?$"
)
_PUBLIC_NAME = re.compile(r"(?:public|publishable|site)_?key|(?:page|next|continuation)_token")
_PLAIN_WORDS = re.compile(r"(?>(?:[A-Z]?[a-z]{1,15}+\b|[A-Z]{1,15}+\b|\d{1,5}+\b|[-.,:/* ])*)")
_LOCATION = re.compile(
    r"[\w+.:-]++(?<=:)//.*|(?:~|\.\.?|[A-Z]:|\$\{?\w+\}?)[/\\].*|(?:/[a-z_.-]+)+"
)
_FILE_PATH = re.compile(r"[\w./\\-]+\.(?:json|pem|key|p12|p8|txt|crt|ya?ml)")
_REFERENCE = re.compile(
    r"(?:Bearer |Basic )?(?:\$[A-Z_][A-Z\d_]*|\$\{(?:(?:env|input):)?[\w.-]+(?::-|:?\?[^}]*)?\}"
    r"|\$?\{\{.*\}\}|\$\(.*\)|`\w+ .*`|<[^>]*>|<%.*%>|%\w+%|%\(\w+\)s"
    r"|\{(?:env:)?\w+\}|env\(\w+\)|op://.*)"
)
_PLACEHOLDER = re.compile(
    r"(?:^|[\W_])(?:your|example|placeholder|dummy|fake|change.?(?:me|this)"
    r"|replace.?me|todo)(?![^\W_])"
    r"|x{6}|EXAMPLE|\.\.\.$"
    rf"|^(?:(?:Bearer |Basic )?{REMOVED}|[x*]+|true|false|null|none|yes|no|on|off|[01~])$",
    re.IGNORECASE,
)
_STOCK_PASSWORD = re.compile(
    r"(?i:(?:my|db|test)?_?(?:pass(?:word|wd)?|pwd?|secret|test|root|admin)\d{0,4})"
)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9+/]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TOKEN = re.compile(
    rf"(?<!-)(?:{_TOKEN_PREFIX}[\w-]{{8,}}|\bAKIA[A-Z0-9]{{16}}\b|\bAIza[\w-]{{30,}}"
    r"|\b(?:eyJ|SG\.)[\w-]{8,}+\.[\w.-]{8,})"
    r"|(?:(?<=[Bb]earer )|(?<=[Bb]asic ))(?P<unmarked>[\w.~+/=-]{16,})"
    r"|(?<=/)(?:(?<=hooks\.slack\.com/services/)|(?<=\.com/api/webhooks/))[\w/-]{20,}"
)
_URL_LOGIN = re.compile(
    r"://(?P<user>[^/\s:@\"']{0,256}+)"
    # A password may hold `@` or `/` unescaped. Digits before a slash are a port.
    r"(?::(?P<password>[^/\s\"']{1,2048}|(?!\d*+[/,])[^\s\"'@:]{1,256}+))?@(?P<host>[\w.-]*)"
)
_PEM_BLOCK = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?>(?:[\w\s+/=\\:,.#()]|-(?!----))*)-----END [A-Z0-9 ]{1,40}-----"
    r"|(?:(?>(?:[\s#]|\\[rn])*)[A-Za-z0-9+/]{20,}+=*)+)"
)
_PEM_BODY = re.compile(r"[A-Za-z0-9+/]{20}")
_HINTS = (
    *("pass", "pwd", "secret", "token", "key", "auth", "bearer ", "@", "hooks", "sk-", "k_"),
    *("gh", "github_pat", "glpat-", "xox", "whsec_", "pypi-", "npm_", "hf_", "akia", "aiza"),
    *("eyj", "sg."),
)


class Evidence(Enum):
    """What it takes to call a value a secret. That depends on what its file is for."""

    NAME = auto()  # The file often holds secrets, so a setting's name is enough.
    NAME_OR_LOOK = auto()  # The file is only for secrets, so a random look is enough, too.
    CERTAIN = auto()  # The file seldom holds a secret, so the value must look like a real one.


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


def is_real_secret(name: str, value: str, evidence: Evidence) -> bool:
    """Whether all of a setting's value is a secret. `mask_secrets` finds one that is a part."""
    if not value or _is_placeholder(value):
        return False
    words = _words(name)
    if _PUBLIC_NAME.search(words) or _POINTER_NAME.search(words):
        return False
    if _FILE_PATH.fullmatch(value):
        return False
    if _LOCATION.fullmatch(value):
        return bool(_PASSWORD_NAME.search(words)) and _looks_random(value)
    if _PASSWORD_NAME.search(words):
        return evidence is not Evidence.CERTAIN or (" " not in value and _looks_random(value))
    if evidence is Evidence.CERTAIN:
        return False
    if words.endswith("dsn"):  # A connection string keeps all but its password.
        return False
    if names_secret(name):
        plain = _HARMLESS_VALUE.fullmatch(value) or _PLAIN_WORDS.fullmatch(value.replace("_", "-"))
        return not plain
    suspected = may_name_secret(name) or words.endswith("salt")
    return (suspected or evidence is Evidence.NAME_OR_LOOK) and _looks_random(value)


def hints_at_secret(text: str) -> bool:
    """A quick look. If it is false, `Evidence.CERTAIN` is not worth searching `text` for."""
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)


def mask_secrets(text: str, evidence: Evidence) -> str:
    """`text`, with a placeholder for each private key, known kind of token and URL's password."""
    certain = evidence is Evidence.CERTAIN

    def token(found: re.Match[str]) -> str:
        needs_look = certain or found["unmarked"]
        if _is_placeholder(found[0]) or (needs_look and not _looks_random(found[0])):
            return found[0]
        return REMOVED

    def login(found: re.Match[str]) -> str:
        user, password, host = found.group("user", "password", "host")
        is_stock = password in (user, host) or _STOCK_PASSWORD.fullmatch(password or "")
        if certain and (is_stock or _is_placeholder(host)):
            return found[0]
        if password in (None, "x-oauth-basic"):
            user = REMOVED if _looks_random(user) and not _is_placeholder(user) else user
        elif not _is_placeholder(password):
            password = REMOVED
        return f"://{user}:{password}@{host}" if password else f"://{user}@{host}"

    return _TOKEN.sub(token, _URL_LOGIN.sub(login, mask_private_keys(text)))


def mask_private_keys(text: str) -> str:
    """`text`, with a placeholder for each whole private key. A header alone is no key."""
    return _PEM_BLOCK.sub(lambda key: REMOVED if _PEM_BODY.search(key[0]) else key[0], text)


def _is_placeholder(value: str) -> bool:
    return bool(_REFERENCE.fullmatch(value) or _PLACEHOLDER.search(value))


def _looks_random(value: str) -> bool:
    if _TOKEN_IN_PATH.search(value):
        return True
    # In Base64, slashes and dashes cut the run short. Both letter cases and digits give it away.
    return any(
        ("-" in run and run.strip("0-"))
        or all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", r"\d"))
        for run in _RANDOM_RUN.findall(value)
    ) or (len(value) >= 32 and len(re.findall("[a-z][A-Z]", value)) > len(value) / 7)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
