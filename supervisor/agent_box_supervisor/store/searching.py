"""Finding tasks by any of their words: prompts, reports, file names and workers' numbers."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from .records import Db

# A title holds only the start of a longer prompt.
_WORDS = """
    SELECT w.task, w.id, w.title, profile, report, files,
           coalesce(json_extract(setup, '$.project'), json_extract(setup, '$.cwd')) AS project
    FROM workers w CROSS JOIN sessions USING (id) CROSS JOIN tasks t ON t.id = w.task
"""


class _File(msgspec.Struct):
    path: str


class Search:
    """A task matches if each term is somewhere in one of its workers, in any letter case."""

    def __init__(self, text: str) -> None:
        terms = set(text.casefold().split())
        self._missing: defaultdict[int, set[str]] = defaultdict(terms.copy)
        self.titles: dict[int, tuple[int, str]] = {}  # each worker's task and title

    def add(self, task: int, texts: Iterable[str]) -> None:
        if missing := self._missing[task]:
            text = "\n".join(texts).casefold()
            missing -= {term for term in missing if term in text}

    def matches(self, task: int) -> bool:
        return not self._missing[task]

    def found(self) -> list[int]:
        return list(filter(self.matches, self._missing))


async def search(db: Db, text: str) -> Search:
    """The rows are fetched a few at a time, because each may hold megabytes."""
    found = Search(text)
    async with db.cursor() as rows:
        await rows.execute(_WORDS)
        async for task, worker, *texts, files, project in rows:
            paths = msgspec.json.decode(files or "[]", type=list[_File])
            found.add(task, [f"#{worker}", *filter(None, [*texts, project])])
            found.add(task, (it.path for it in paths))
            found.titles[worker] = task, texts[0]
    return found
