"""Dependency folders and caches: what a tool can make again, so that it is nobody's only copy."""

import re

# These count as ignored in any project, unless it tracks them or un-ignores them by name.
USUALLY_IGNORED = (
    b"__pycache__/\nnode_modules/\n.venv/\n.mypy_cache/\n.pytest_cache/\n.ruff_cache/\n.tox/\n"
)
# A folder that holds one of these names is an environment or a cache, whatever it is called.
MARKS = frozenset((b"pyvenv.cfg", b"conda-meta", b"CACHEDIR.TAG"))

_REBUILT = re.compile(
    rb"""(^|/)(
      node_modules | bower_components | \.yarn | \.pnp\.[^/]* | \.pnpm-store | vendor
    | deps | _build
    | \.?venv | \.tox | \.nox | \.pixi | __pypackages__ | __pycache__ | [^/]*\.egg-info | \.eggs
    | \.[a-z]*_?cache | \.hypothesis | \.coverage | \.nyc_output | [^/]*\.tsbuildinfo
    | \.gradle | \.next | \.nuxt | \.svelte-kit | \.turbo | \.vite | \.parcel-cache | \.terraform
    | [^/]*\.(py[co]|o|class)
    )(/|$)""",
    re.VERBOSE,
)
# What running a project's tests or tools leaves behind, and no later run depends on.
_CACHE = re.compile(
    rb"""(^|/)(
      __pycache__ | \.[a-z]*_?cache | \.hypothesis | \.coverage | \.nyc_output | \.vite | \.turbo
    | [^/]*\.tsbuildinfo | \.DS_Store | \.[^/]*\.swp
    )(/|$)""",
    re.VERBOSE,
)


def is_cache(path: bytes) -> bool:
    """Whether a change to `path` leaves a verdict standing."""
    return bool(_CACHE.search(path))


def is_rebuilt(path: bytes) -> bool:
    """Whether `path` is, or lies in, a dependency folder or a cache that is known by its name."""
    return bool(_REBUILT.search(path))
