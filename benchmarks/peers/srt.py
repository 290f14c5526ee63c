"""sandbox-runtime: one Node.js process for each command, and no daemon."""

import json

from . import INSTALLED

NODE = INSTALLED / "conda/bin/node"
MANIFEST = INSTALLED / "npm/node_modules/@anthropic-ai/sandbox-runtime/package.json"

SETTINGS = {
    "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []},
    "network": {"allowedDomains": [], "deniedDomains": []},
}


class Srt:
    def __init__(self, user):
        self.user = user
        (user.user_home / ".srt-settings.json").write_text(json.dumps(SETTINGS))
        user.env |= {
            "PATH": f"{user.env['PATH']}:{NODE.parent}",
            "NODE_COMPILE_CACHE": str(user.root / "compiled"),
            "TMPDIR": str(user.root),
        }

    def attached(self, command):
        return [NODE, MANIFEST.parent / "dist/cli.js", "-c", command]
