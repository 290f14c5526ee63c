"""What agent-box remembers of a clone, in `workers/ID/origin`, where no worker can write."""

import json
from dataclasses import asdict, dataclass

from anyio.to_thread import run_sync

from agent_box.core.settings.files import replace_file

from .metadata import write_files


@dataclass
class Part:
    """The repository, or one of its submodules, as it was when it was cloned or last synced."""

    path: str  # from the top, with a slash at its end; "" for the top
    head: str
    start: str  # the tree of its files, which holds uncommitted changes too
    branch: str | None
    refs: dict[str, str]


@dataclass(frozen=True)
class Record:
    """The methods that are not `async` block."""

    folder: str

    def repository(self, number: int) -> str:
        """A copy of the `.git` that the part with this number began with."""
        return f"{self.folder}/git-{number}"

    @property
    def moved(self) -> str:
        """During a sync, the user's new version of each file that their commits changed."""
        return f"{self.folder}/moved"

    @property
    def sync_mark(self) -> str:
        """A file that is there from the start of a sync until it is complete."""
        return f"{self.folder}/syncing"

    def load(self) -> list[Part]:
        with open(f"{self.folder}/parts.json", "rb") as file:
            return [Part(**fields) for fields in json.load(file)]

    def save(self, parts: list[Part]) -> None:
        text = json.dumps([asdict(part) for part in parts])
        replace_file(f"{self.folder}/parts.json", text.encode())

    async def lists(self, **texts: str) -> str:
        """Write files for a script to read, and return their folder."""
        await run_sync(write_files, folder := f"{self.folder}/lists", texts)
        return folder
