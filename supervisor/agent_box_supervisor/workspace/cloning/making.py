"""Makes a clone: the repository, then each submodule that the user has, with their extra files."""

import os
import re
from dataclasses import dataclass, field

from anyio.to_thread import run_sync

from ...common.threads import in_thread
from ...process.scripts import ScriptRunner
from ..git_scripts import failure
from ..reading import as_text
from . import extras, metadata, pool
from .metadata import lines
from .original import MissingRevision, Original, Project, Submodule, inspect, script
from .record import Part, Record

# Each is a mount, and bwrap takes only so many. Further folders are copied.
MAX_VIEWS = 64

_CHECKOUT = script("checkout.sh")
_COPY = script("copy.sh")


@dataclass
class Maker:
    scripts: ScriptRunner
    project: Project
    clone: str
    pool: str
    record: Record
    uncommitted: bool
    can_overlay: bool
    parts: list[Part] = field(default_factory=list)
    views: list[str] = field(default_factory=list)  # the folders to mount, from the top
    warnings: list[str] = field(default_factory=list)

    async def make(self, original: Original, path: str = "", git_dir: str = ".git") -> None:
        """Clone `original` to `path`, which is empty or ends with a slash."""
        dest = f"{self.clone}/{path}".rstrip("/")
        found = await in_thread(lambda: extras.ignored_extras(original))
        await self._check_out(original, path, dest, f"{self.clone}/{git_dir}", found)
        if copies := await in_thread(lambda: self._share_or_copy(original, path, found)):
            lists = await self.record.lists(copy=lines(copies, "\0"))
            await self._run(original, [*_COPY, original.folder, dest, f"{lists}/copy"], lists)
        for module in original.submodules:
            inner = f"{path}{module.path}/"
            if submodule := await self._inspect_submodule(module, inner):
                await self.make(submodule, inner, f"{git_dir}/modules/{module.name}")

    async def _check_out(
        self, original: Original, path: str, dest: str, git_dir: str, found: extras.Extras
    ) -> None:
        changes = extras.Uncommitted([], [], [])
        if self.uncommitted:
            changes = await in_thread(lambda: extras.uncommitted(original))
        elif await in_thread(lambda: extras.changed_paths(original)):
            self.warnings.append(
                f"Uncommitted changes in {self.project.top} are left out: the worker has a clone "
                "at HEAD. --uncommitted brings them along."
            )
        self.warnings += [
            f"{as_text(path + name)} is a repository of its own, and is left out of the clone."
            for name in changes.repositories
        ]
        # If the rule that ignores an extra file is not committed, the worker would commit the file.
        unsure = any(os.path.basename(name) == ".gitignore" for name in original.changed)
        unruled = await in_thread(lambda: extras.unignored_environments(original))
        hidden = found.dependencies + found.included if unsure else sorted(unruled)
        rules = ["", *map(_ignore_rule, hidden)] if hidden else []
        lists = await self.record.lists(
            tips=lines(pool.tips(original)),
            remove=lines(changes.remove, "\0"),
            copy=lines(changes.copy, "\0"),
            exclude=lines(rules),
        )
        await pool.fill(self.scripts, self.pool, self.project, original, lists)

        refs = {ref.name: ref.object for ref in original.refs if not ref.target}
        branch = original.branch if refs.get(original.branch or "") == original.head else None
        kept = self.record.repository(len(self.parts))
        await run_sync(metadata.write_record, kept, original, self.pool, branch)
        command = [*_CHECKOUT, original.folder, dest, git_dir, kept, lists]
        start = await self._run(original, command, lists, kept)
        self.parts.append(Part(path, original.head, start.strip(), branch, refs))

    def _share_or_copy(self, original: Original, path: str, found: extras.Extras) -> list[str]:
        """Add to `views` what can be mounted, and return the rest. Blocks."""
        copies = found.included.copy()
        for name in found.dependencies:
            source, dest = f"{original.folder}/{name}", f"{self.clone}/{path}{name}"
            parent = os.path.dirname(dest)
            if os.path.realpath(parent) != parent:
                continue
            try:
                os.makedirs(parent, exist_ok=True)
            except (FileExistsError, NotADirectoryError):  # the commit has a file there
                continue
            if os.path.lexists(dest):
                # Some of it is committed, and the clone's version of that must not be covered.
                inside = (it.rstrip("/") for it in original.ignored if it.startswith(f"{name}/"))
                copies += inside
            elif self.can_overlay and len(self.views) < MAX_VIEWS and extras.is_large(source):
                os.mkdir(dest)
                self.views.append(path + name)
            else:
                copies.append(name)
        return copies

    async def _inspect_submodule(self, module: Submodule, path: str) -> Original | None:
        """None for one that stays an empty folder, as it is for a user who never fetched it."""
        folder = f"{self.project.top}/{path}"
        if not await in_thread(lambda: os.path.lexists(f"{folder}.git")):
            return None
        revision = "HEAD" if self.uncommitted else module.commit
        try:
            return await inspect(
                self.scripts, self.project, path, revision, every_file=self.uncommitted
            )
        except MissingRevision:
            self.warnings.append(
                f"The submodule {as_text(path)} is empty in the clone, because yours lacks the "
                "commit that the project names. `git submodule update` fetches it."
            )
            return None

    async def _run(self, original: Original, command: list[str], lists: str, *rw: str) -> str:
        # The pool and the clone are separate mounts, so no program can hard-link between them.
        done = await self.scripts.run(
            command,
            cwd=self.project.top,
            ro=[*self.project.readable, self.pool, lists],
            rw=[self.clone, *rw],
            as_user=True,
        )
        if done.exit_code:
            raise failure(f"Could not clone {original.folder}", done.stderr)
        return done.stdout.decode(errors="replace")


def _ignore_rule(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")
