"""A site for the front ends' tests. Every name that a worker asks for ends at these two servers."""

import contextlib

from .web import OwnProxy, Site, serving


def fetch(*urls):
    """A shell command that prints the status of each URL, or 000 if there is no connection."""
    return "; ".join(f"curl -s -o /dev/null -w '%{{http_code}} ' {url}" for url in urls) + "; true"


@contextlib.contextmanager
def site_behind_proxy(box):
    """It answers as a.test and b.test through the user's proxy, and at its own `at`."""
    (folder := box.root / "site").mkdir()
    with serving(Site, folder=folder) as site:
        ports = {"a.test": site.port, "b.test": site.port}
        with serving(OwnProxy, ports=ports) as proxy:
            box.env["http_proxy"] = box.env["https_proxy"] = f"http://{proxy.at}"
            yield site
