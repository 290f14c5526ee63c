"""Names for the hosts that one package registry or forge needs, as in `--allow-host @npm`."""

from collections.abc import Iterable

from agent_box.text.messages import host_patterns as messages
from agent_box_protocol.errors import BoxError

PRESETS = {
    "@npm": ("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"),
    "@pypi": ("pypi.org", "files.pythonhosted.org"),
    "@crates": ("crates.io", "index.crates.io", "static.crates.io"),
    "@go": ("proxy.golang.org", "sum.golang.org"),
    "@github": ("github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"),
}

# `--net standard` admits both of the following lists, for reading only. These hosts serve nothing
# but downloads, so their TLS is not opened, and programs with their own list of authorities work.
DOWNLOAD_HOSTS = (
    *("files.pythonhosted.org", "download.pytorch.org", "repo.yarnpkg.com", "nodejs.org"),
    *("index.crates.io", "static.crates.io", "static.rust-lang.org"),
    *("proxy.golang.org", "sum.golang.org", "dl.google.com", "maven.google.com"),
    *("repo.maven.apache.org", "repo1.maven.org", "services.gradle.org"),
    *("plugins-artifacts.gradle.org", "repo.packagist.org", "api.nuget.org"),
    *("conda.anaconda.org", "repo.anaconda.com", "repo.hex.pm", "builds.hex.pm", "npm.jsr.io"),
    *("cdn.playwright.dev", "download.cypress.io", "cdn.cypress.io", "binaries.prisma.sh"),
    *("codeload.github.com", "raw.githubusercontent.com", "objects.githubusercontent.com"),
    *("release-assets.githubusercontent.com", "media.githubusercontent.com"),
    *("github-cloud.githubusercontent.com", "pkg-npm.githubusercontent.com"),
    "playwright.download.prss.microsoft.com",
)
# These also take uploads, so their TLS is opened.
HOSTS_THAT_TAKE_UPLOADS = (
    *("registry.npmjs.org", "registry.yarnpkg.com", "pypi.org", "crates.io", "rubygems.org"),
    *("packagist.org", "plugins.gradle.org", "jsr.io", "pub.dev", "github.com", "api.github.com"),
    "index.rubygems.org",
)


def expand(patterns: Iterable[str]) -> list[str]:
    """`patterns`, with each preset replaced by its hosts, and `localhost:PORT` by its addresses.

    Raises `BoxError` for an unknown preset.
    """
    hosts: list[str] = []
    for pattern in patterns:
        name = pattern.strip().lower()
        if name.startswith("@") and name not in PRESETS:
            message = messages.NO_SUCH_HOST_PRESET(pattern=repr(pattern), known=list(PRESETS))
            raise BoxError("invalid", message)
        host, _, port = name.partition(":")
        if host == "localhost" and port.isdigit():
            hosts += [f"127.0.0.1:{port}", f"[::1]:{port}"]
        else:
            hosts += PRESETS.get(name, [pattern])
    return list(dict.fromkeys(hosts))
