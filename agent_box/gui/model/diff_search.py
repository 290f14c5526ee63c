"""Finding text in the lines of a diff. No Qt here."""

import re
from collections.abc import Sequence

from agent_box_protocol.objects import FileDiff

from .patch_rows import shown, split_lines

_NAME = re.compile(r'(?:---|\+\+\+) (?:[ab]/(.*?)|"[ab]/(.*)")\t?$')


def pattern_of(query: str) -> re.Pattern[str] | None:
    return re.compile(re.escape(query), re.IGNORECASE) if query else None


def lines_by_file(patch: bytes, files: Sequence[FileDiff]) -> dict[str, list[str]]:
    """The lines of a whole task's patch as the pane shows them, under the paths of `files`."""
    found: dict[str, list[str]] = {}
    name, in_hunk = "", False
    for line in split_lines(patch.decode(errors="replace")):
        if line.startswith(("diff --git ", "@@ ")):
            in_hunk = line.startswith("@@ ")
        elif in_hunk and not line.startswith("\\"):
            found.setdefault(name, []).append(shown(line[1:]))
        elif named := _NAME.match(line):
            name = named[1] or _unquoted(named[2])
    # A patch's paths begin at the repository's top, and the list's in the folder that was compared.
    listed = [file["path"] for file in files if file["added"] or file["removed"]]
    prefix = max(found, default="").removesuffix(max(listed, default=""))
    return {path: found.get(prefix + path) or found.get(path, []) for path in listed}


def count_matches(lines: dict[str, list[str]], pattern: re.Pattern[str]) -> dict[str, int]:
    """How many lines match, in each file that has any."""
    counts = {
        path: sum(1 for text in texts if pattern.search(text)) for path, texts in lines.items()
    }
    return {path: count for path, count in counts.items() if count}


def _unquoted(name: str) -> str:
    """Git writes unusual bytes in a name as C does."""
    return name.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
