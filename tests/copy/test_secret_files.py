import json
import subprocess
import sys
import time

import pytest

from agent_box.core.settings.secret_files import MAX_BYTES, is_named_like_one, without_secrets

RANDOM = "q7Zp2Lx9Vb4Nc8Rt1Ym6Kd3W"
TOKEN = "ghp_" + RANDOM
BODY = "\n".join([RANDOM * 2] * 3)
PEM = f"-----BEGIN PRIVATE KEY-----\n{BODY}\n-----END PRIVATE KEY-----"

# What lies between « and » must be replaced, and everything else must stay.
DOTENV = f"""# The database
PORT=3000
MAX_TOKENS=4096
export DB_PASSWORD = '«it is #1»'  # rotate it
API_KEY=«abc» # ours
STRIPE_KEY=«hunter2»
SORT_KEY=created_at
CORS_HEADERS=Content-Type,Accept
USE_AUTH=1
EMPTY_SECRET=
NPM_TOKEN=${{OTHER}}
OPENAI_API_KEY=your-key-here
GOOGLE_APPLICATION_CREDENTIALS=/etc/app/account.json
COMMIT=0123456789abcdef0123456789abcdef01234567
SITE=https://app.test:8080/@ada?page=2
TOKEN_URL=https://app.test/oauth/token
DATABASE_URL="postgres://me:«p@ss»@db:5432/app?sslmode=require"
REDIS_URL=redis://:«a/b»@cache
SENTRY_DSN=https://«{RANDOM}»@sentry.test/1
FEED=https://app.test/feed?token=«abcd»&page=2
CONNECTION=Server=db;Password=«hunter2»;Port=1
CONFIG='{{"user": "ada", "password": "«hunter2»"}}'
API_KEY_PROD=«{RANDOM}»
OTHER=«{TOKEN}»

JWT_SECRET="«one
two»"
SIGNING=«{PEM}»
# OLD_KEY=«sk_live_{RANDOM}»
#DB_PASSWORD=«old one»
# It was «{TOKEN}» before.
SMTP_PASSWORD: «hunter2»
NAME=Zoë
# Token: ask the team for one
# The admin password: see the vault
# The old password: «hunter2»
NODE_SECRET=«`abc`»
LAST_SECRET=«"unclosed»
«rest»
"""
SETTINGS = {
    ".env": DOTENV,
    ".envrc": "use nix\nexport GH_TOKEN=$(gh auth token)\nexport A_TOKEN=«a»\nlayout python\n",
    ".env.example": f"DB_PASSWORD=secret\nURL=mysql://user:pass@db\nGH=«{TOKEN}»\n",
    ".npmrc": "//a.test/:_authToken=«a;b»\n//b.test/:_authToken=${NPM_TOKEN}\n_auth=«YTpi»\n",
    ".yarnrc": '"//a.test/:_authToken" "«abc»"\n',
    ".yarnrc.yml": "npmAlwaysAuth: true\nnpmAuthToken: «abc» # ours\n",
    ".pypirc": "[pypi]\nusername = __token__\npassword = «a b»\n",
    ".netrc": 'machine a.test login ada password «abc»\nmachine b\n  password "«a b»"\n',
    ".pgpass": "db:5432:*:ada:«a\\:b»\n",
    "pip.conf": "[global]\nindex-url = https://ada:«abc»@a.test/simple\n",
    ".git-credentials": "https://ada:«abc»@a.test\n",
    "lib/.git/config": f'[remote "a"]\n\turl = https://«{TOKEN}»@a.test/a\n\turl = git@a:b\n',
    "credentials.json": '{"id": 1, "client_secret":\n "«a\\"b»", "api_keys": ["«a»", "«b»"]}',
    "auth.json": f'{{"github-oauth": {{"github.com": "«{RANDOM}»"}}}}',
    "secrets.yml": "a:\n  password: |\n    «b\n    c: d»\n  port: 1\n  api_keys:\n    - «e»\n"
    "  secret: &s «f»\n  token: *s\n  db: {password: «g», port: 2}\n",
    "secrets.yaml": "password: '«''a\n  b»'\nport: 1\n",
    "secrets.json": '{"a": ["token: ["], "password": "«b»"}',
    "secrets.toml": 'password = """«a\nb»"""\ndb = { token = \'«c»\', port = 1 }\n',
    "prod.tfvars": 'region = "eu-west-1"\ndb_password = "«abc»"\n',
    ".mcp.json": '{"args": ["--api-key", "«abc»", "password:", "x"], "env": {"A_TOKEN": "«d»"}}',
    ".claude/settings.local.json": f'{{"allow": ["Bash(curl -H \\"A: Bearer «{RANDOM}»\\")"]}}',
    "gradle.properties": "org.gradle.jvmargs=-Xmx2g\nsigning.password=«abc»\n",
    "local.settings.json": '{"Storage": "AccountName=a;AccountKey=«YWJj==»;Port=1"}',
    "app.yaml": f"password: short\napi_key: «{RANDOM}»\ntls: |\n  «{PEM}»\n",
}


def real_and_masked(marked):
    parts = marked.replace("»", "«").split("«")
    return "".join(parts), "REMOVED".join(parts[::2])


@pytest.mark.parametrize("path", SETTINGS)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\r"), ("utf-16", "\r\n")],
)
def test_only_the_secret_values_are_replaced(path, encoding, line_end):
    real, masked = real_and_masked(SETTINGS[path].replace("\n", line_end))
    result = without_secrets(path, real.encode(encoding))
    assert result.decode(encoding).splitlines() == masked.splitlines()
    assert result == masked.encode(encoding)
    assert without_secrets(path, result) is result


def test_json_stays_valid_when_a_password_is_a_number():
    masked = without_secrets("secrets.json", b'{"password": 1234, "token": null}')
    assert json.loads(masked) == {"password": "REMOVED", "token": None}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Slides.KEY", "PK"),
        ("deploy/id_rsa", ""),
        ("tls.pem", f"Bag Attributes\n{PEM}\n"),
        ("deploy", PEM.replace("PRIVATE", "OPENSSH PRIVATE")),
        ("old", PEM.replace("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n")),
        ("putty.txt", "PuTTY-User-Key-File-3: ssh-ed25519\n"),
        ("app-12.json", json.dumps({"type": "service_account", "private_key": PEM})),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_key_file_is_left_out(path, text, encoding):
    assert without_secrets(path, text.encode(encoding)) is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app.py", f'password = "{RANDOM}"\nKEY = """{PEM}"""'),
        ("notes.txt", "It begins with\n-----BEGIN PRIVATE KEY-----\nand goes on."),
        (".env.d.ts", "API_KEY: string"),
        ("ca.pem", PEM.replace("PRIVATE KEY", "CERTIFICATE")),
        ("id_rsa.pub", f"ssh-rsa {RANDOM}"),
        ("package-lock.json", f'{{"token": "{RANDOM}"}}'),
        ("package.json", '{"dependencies": {"next-auth": "^4.1.0", "jsonwebtoken": "9.0.0"}}'),
        ("tests/fixtures/login.json", f'{{"token": "{TOKEN}"}}'),
        ("locales/en/auth.json", '{"password": "Password"}'),
        ("compose.yml", "POSTGRES_PASSWORD: dev\nURL: postgres://postgres:postgres@db/app\n"),
        ("ci.yml", f"token: ${{{{ secrets.TOKEN }}}}\nkey: cache-{RANDOM}\n"),
    ],
)
def test_a_harmless_file_comes_back_itself(path, text):
    data = text.encode()
    assert without_secrets(path, data) is data


def test_names_alone_tell_which_files_to_read():
    wanted = [".ENV", "a/.env.local", "prod.env", ".dev.vars", "a/.npmrc", "a.p12", "a/.git/config"]
    others = ["env.py", ".env.md", "package.json", "config", "id_rsa.pub", "environment"]
    assert list(filter(is_named_like_one, wanted + others)) == wanted


@pytest.mark.parametrize(
    "path", [".env", "secrets.yml", "auth.json", ".netrc", ".pgpass", ".npmrc"]
)
def test_long_repetitive_files_take_little_time(path):
    units = [
        *" _a#\n\"'\\",
        "key=",
        "key:\n ",
        'key":["',
        "://a:",
        "eyJ-",
        "sk-",
        "a: |\n ",
        PEM[:28],
    ]
    for unit in units:
        for start, end in (("", "=1"), ("token=", "")):
            data = (start + unit * (MAX_BYTES // 4 // len(unit)) + end).encode()
            began = time.process_time()
            without_secrets(path, data)
            assert time.process_time() - began < 1.5, (start, unit)


def test_the_dotenv_library_is_loaded_only_when_needed():
    code = "import sys, agent_box.core.settings.secret_files; sys.exit('dotenv' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
