import pytest

from agent_box.core.settings import secrets

PEM = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "x"),
        ("//registry.test/:_authToken", "x"),
        ("SENTRY_DSN", "x"),
        ("A", "ghp_abcdefgh"),
        ("A", "AKIAABCDEFGH"),
        ("A", "postgres://me:pw@db/x"),
        ("A", "https://0123456789abcdef@git.test/x"),
        ("A", "https://api.test/?token=abcd"),
        ("A", PEM),
    ],
)
def test_a_secret_is_caught_at_both_levels(name, value):
    assert secrets.is_secret(name, value)
    assert secrets.may_name_secret(name) or secrets.may_hold_secret(value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MAX_TOKENS", "9"),
        ("username", "ada"),
        ("client-cert", "/a"),
        ("API_KEY", "${OTHER}"),
        ("REVISION", "0123456789abcdef0123"),
        ("URL", "https://api.test/v1?version=2"),
    ],
)
def test_a_doubtful_setting_is_only_suspected(name, value):
    assert not secrets.is_secret(name, value)
    assert secrets.may_name_secret(name) or secrets.may_hold_secret(value)


def test_key_files_are_known_by_name_or_by_content():
    keys = ["id_rsa", "id_ed25519_work", "tls.key", "A.P12"]
    others = ["id_rsa.pub", "ca.pem", "key", "keys.py"]
    assert list(filter(secrets.names_key_file, keys + others)) == keys
    assert secrets.holds_private_key(PEM)
    assert secrets.holds_private_key("-----BEGIN PGP PRIVATE KEY BLOCK-----")
    assert not secrets.holds_private_key("-----BEGIN CERTIFICATE-----")
