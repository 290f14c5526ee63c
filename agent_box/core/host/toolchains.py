"""Works out which installations outside the system folders a PATH and a program need.

The rules that keep the rest of home out:

- A folder is shown whole only if its shape says that it is an installation.
- A link is followed only to a program: an executable file that starts with `#!` or is ELF.
- What a worker may have written (this sandbox's writable folders, and any project's venv or
  `node_modules`) is not trusted. It can lead to a Python or a venv, and to nothing else.
"""

import contextlib
import os
import re
from collections.abc import Sequence
from urllib.parse import unquote

from agent_box_protocol.errors import BoxError

from .disk import Disk, ResolvedPath, Symlink
from .paths import parents, within, within_any
from .program import HEAD_BYTES, exec_targets, find_program, interpreter, on_windows_drive

MAX_LOOSE_PROGRAMS = 32  # from one folder, since each is a mount

_PROGRAM_FOLDERS = {"bin", "sbin", ".bin", "shims", "scripts", "pnpm"}
_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "ssl", "pyvenv.cfg")
_HARMLESS = re.compile(
    r"man|BUILD|CACHEDIR\.TAG|\.gitignore|\.lock|(README|LICENSE|CHANGELOG)(\.md|\.txt)?"
)
_NOT_JUST_A_VENV = re.compile(r"\.git|\.env.*|pip\.conf|pyproject\.toml|package\.json|src|.+\.py")
_SELF_CONTAINED = ("pkg/tool", "lib/jvm.cfg", "Cellar", "tools/image")  # Go, Java, Homebrew, Volta
_TOOL_STORES = (".local/share/uv/tools", ".local/share/pipx/venvs", ".local/pipx/venvs")
_SHARED = (".local", ".local/share", ".local/state", ".config", ".cache")
_PERSONAL = re.compile(r"\.[^/]+|\.config/[^/]+|Desktop|Documents|Downloads")
_PROJECT_SECRETS = (".env", ".git", ".npmrc")
_SCRIPT_ENDINGS = (".py", ".sh", ".pl", ".rb", ".js", ".sed", ".awk", ".jq", ".jar")
_HOOK = re.compile(r"(pre|post|prepare|commit|applypatch|reference|push)-[a-z-]+|update")
_MAX_WRAPPER_DEPTH = 4  # scripts that start scripts


class Toolchains:
    def __init__(
        self,
        disk: Disk,
        *,
        search: Sequence[str],
        cwd: str,
        homes: Sequence[str],
        system: Sequence[str],
        writable: Sequence[str],
        state: Sequence[str],
    ) -> None:
        """`homes` starts with the sandbox's own. `state` is where the profile's folders go."""
        self.paths: set[str] = set()
        self.links: set[Symlink] = set()
        self.secrets: set[str] = set()  # inside `paths`, and to be hidden
        self._disk = disk
        self._search = search
        self._cwd = cwd
        self._homes = homes
        self._system = system
        self._writable = writable
        self._state = state
        self._prefixes: set[str] = set()
        self._stores = [f"{home}/{store}" for home in homes for store in _TOOL_STORES]

    def add_search_path(self) -> None:
        for entry in dict.fromkeys(self._search):
            if not entry.startswith("/") or on_windows_drive(entry):
                continue
            resolved = self._disk.follow(entry)
            if not self._disk.is_dir(resolved.real):
                continue
            if within_any(resolved.real, self._writable):
                self.links.update(resolved.links)
                self._add_base_python(os.path.dirname(resolved.real))
            elif self._is_trusted(resolved) and not on_windows_drive(resolved.real):
                self.links.update(resolved.links)
                self._add_folder(resolved.real)
            elif resolved.real.endswith("/bin") and self._disk.is_file(
                f"{resolved.real[:-4]}/pyvenv.cfg"
            ):
                self.links.update(resolved.links)
                self._add_installation(resolved.real)

    def add_venv(self, path: str) -> None:
        """A venv in the project, or a link there to one elsewhere."""
        resolved = self._disk.follow(path)
        if within_any(resolved.real, self._writable) or not resolved.links:
            self._add_base_python(resolved.real)
        elif self._disk.is_file(f"{resolved.real}/pyvenv.cfg"):
            self.links.update(resolved.links)
            self._add_installation(f"{resolved.real}/bin")

    def lacks_python(self, venv: str) -> str | None:
        """The venv's Python, if that works outside and is not shown."""
        real = self._disk.follow(f"{venv}/bin/python").real
        shown = self._is_system(real) or within_any(real, (*self._writable, *self.paths))
        return real if self._disk.is_executable(real) and not shown else None

    def add_helper(self, path: str) -> None:
        """Show `path`, which the user's settings name, if it is a program or a script."""
        if not path.startswith("/"):
            return
        if self._disk.is_executable(self._disk.follow(path).real):
            # Without its interpreter it fails inside just as it does outside.
            with contextlib.suppress(BoxError):
                self.add_program(path)
        elif path.endswith(_SCRIPT_ENDINGS):
            self.add_data(path)

    def add_hooks(self, folder: str) -> None:
        """Show git's hooks. A folder with `hook` in its name is shown whole, for their helpers."""
        resolved = self._disk.follow(folder)
        whole = "hook" in os.path.basename(folder).lower() and not within(self._cwd, resolved.real)
        if whole and self.add_tree(folder):
            self._hide_secrets(resolved.real)
        for name in self._disk.names(resolved.real):
            if _HOOK.fullmatch(name):
                self.add_helper(f"{folder}/{name}")

    def add_tree(self, path: str) -> bool:
        """A file or folder that is known to hold programs. Returns whether it could be shown."""
        resolved = self._disk.follow(path)
        if allowed := self._is_trusted(resolved) and not self._is_too_wide(resolved.real):
            self.links.update(resolved.links)
            self._add(resolved.real)
        return allowed

    def cache_folder(self, path: str) -> str | None:
        """Where `path` really is, if it is a folder that can be shown as a cache."""
        resolved = self._disk.follow(path)
        real = resolved.real
        usable = (
            self._disk.is_dir(real) and self._is_trusted(resolved) and not self._is_too_wide(real)
        )
        return real if usable and not on_windows_drive(real) else None

    def hide(self, path: str) -> None:
        if self._disk.is_file(path) or self._disk.is_dir(path):
            self.secrets.add(path)

    def hide_node_settings(self, manager: str) -> None:
        """npm keeps its global settings, which can hold a token, inside each Node."""
        for nodes in ("versions/node", "installs/node", "installs/nodejs"):
            folder = self._disk.follow(f"{manager}/{nodes}").real
            for version in self._disk.names(folder):
                self.hide(self._disk.follow(f"{folder}/{version}/etc/npmrc").real)

    def exists(self, path: str) -> bool:
        return bool(self._disk.mode(self._disk.follow(path).real))

    def add_program(self, path: str, trusted: bool = True, depth: int = 0) -> None:
        """The program that will run, with its interpreter. Raises `BoxError` if that is missing."""
        resolved = self._disk.follow(path)
        trusted = self._add_target(resolved, trusted)
        folder = os.path.dirname(resolved.real)
        if trusted and not depth:
            self.links.update(resolved.links)
            self._add(resolved.real)
            if folder in self._search and not self._is_personal(folder):
                self._add_checkout(folder)
        if trusted:
            self._add_editable_source(resolved.real)
        head = self._disk.read(resolved.real, HEAD_BYTES)
        name = interpreter(head)
        if name is None or depth == _MAX_WRAPPER_DEPTH:
            return
        trusted = trusted and not within_any(resolved.real, self._writable)
        found = find_program(self._disk, name, self._search, self._cwd).path
        self.add_program(
            found, "/" not in name or self._may_bring_in(resolved.real, found, trusted), depth + 1
        )
        for target in exec_targets(head, self._homes[0]):
            if self._disk.is_executable(self._disk.follow(target).real):
                self.add_program(
                    target, self._may_bring_in(resolved.real, target, trusted), depth + 1
                )

    def add_data(self, path: str) -> None:
        """A file or folder that the client's or the system's settings name."""
        resolved = self._disk.follow(path)
        usable = self._disk.is_file(resolved.real) or (
            self._disk.is_dir(resolved.real) and not self._is_personal(resolved.real)
        )
        if usable and self._is_trusted(resolved):
            self.links.update(resolved.links)
            self._add(resolved.real)

    def _may_bring_in(self, script: str, target: str, trusted: bool) -> bool:
        """Whether `script` may bring in `target`."""
        project = self._project_folder(script)
        return trusted and (project is None or within(os.path.normpath(target), project))

    def _project_folder(self, path: str) -> str | None:
        """The folder around `path` that a worker may have written, if there is one."""
        for folder in self._writable:
            if within(path, folder):
                return folder
        if self._is_system(path):
            return None
        above, found, _ = path.partition("/node_modules/")
        if found:
            return f"{above}/node_modules"
        venvs = (up for up in parents(path) if self._disk.is_file(f"{up}/pyvenv.cfg"))
        return next(venvs, None)

    def _is_trusted(self, resolved: ResolvedPath) -> bool:
        for link in resolved.links:
            project = self._project_folder(link.path)
            if project is None and os.path.basename(link.path) in ("node_modules", ".venv", "venv"):
                return False
            if project is not None and not within(resolved.real, project):
                return False
        return True

    def _add_folder(self, folder: str) -> None:
        if self._is_system(folder) and not within(folder, "/usr/local"):
            return
        names = self._disk.names(folder)
        if os.path.basename(folder) in _PROGRAM_FOLDERS and not self._is_too_wide(folder):
            self._add_installation(folder)
            programs = self._disk.links_in(folder)
        elif self._is_personal(folder):
            return
        else:
            programs = [n for n in names if self._disk.mode(f"{folder}/{n}") & 0o111]
            programs = programs[:MAX_LOOSE_PROGRAMS]
        for name in programs:
            self._add_target(self._disk.follow(f"{folder}/{name}"), trusted=True)
        if "rustup" in names:
            self._add(f"{self._homes[0]}/.rustup")

    def _add_target(self, resolved: ResolvedPath, trusted: bool) -> bool:
        """Show the program that `resolved` leads to, if allowed. Returns whether it is trusted."""
        trusted = trusted and self._is_trusted(resolved)
        real = resolved.real
        if self._is_system(real) or within_any(real, self._writable):
            self.links.update(resolved.links)
            return trusted
        runnable = self._disk.is_executable(real) and self._disk.read(real, 4).startswith(
            ("#!", "\x7fELF")
        )
        if runnable and not on_windows_drive(real) and (trusted or self._is_python(real)):
            self.links.update(resolved.links)
            self._add(real)
            folder = os.path.dirname(real)
            if os.path.basename(folder) in ("bin", "shims") or "/node_modules/" in real:
                self._add_installation(folder)
        return trusted

    def _add_installation(self, folder: str) -> None:
        """A folder of programs, and what they load from beside it."""
        above, found, _ = f"{folder}/".partition("/node_modules/")
        self._add(f"{above}/node_modules" if found else folder)
        prefix, name = os.path.split(folder)
        if found or prefix in self._prefixes or self._is_system(prefix):
            return
        self._prefixes.add(prefix)
        names = self._disk.names(prefix)
        if name == "shims" and {"versions", "installs"} & set(names):
            self._add(prefix)
            self.hide_node_settings(prefix)
        elif name == "bin" and self._is_too_wide(prefix):
            if os.path.basename(prefix) == ".local":
                self._add(f"{prefix}/lib")  # pip install --user
        elif name == "bin":
            plain = all(part in _PARTS or _HARMLESS.fullmatch(part) for part in names)
            # Wheels put data anywhere in a venv. But a venv can also be made in a project's top.
            if "pyvenv.cfg" in names and not within(self._cwd, prefix):
                plain = not any(map(_NOT_JUST_A_VENV.fullmatch, names))
            if plain or any(self._disk.mode(f"{prefix}/{mark}") for mark in _SELF_CONTAINED):
                self._add(prefix)
            for part in set(names) & set(_PARTS):
                self._add(f"{prefix}/{part}")
                self.links.update(self._disk.follow(f"{prefix}/{part}").links[:1])
            self._add_base_python(prefix)

    def _add_base_python(self, venv: str) -> None:
        settings = self._disk.read(f"{venv}/pyvenv.cfg")
        if base := re.search(r"^home *= *(/.*?)\s*$", settings, re.MULTILINE):
            for path in (f"{venv}/bin/python", f"{base[1]}/python3"):
                self._add_target(self._disk.follow(path), trusted=False)

    def _is_python(self, real: str) -> bool:
        found = re.fullmatch(r"(.+)/bin/(python|pypy)[\d.]*t?", real)
        return found is not None and any(
            self.exists(f"{found[1]}/lib/{name}/os.py")
            for name in self._disk.names(f"{found[1]}/lib")
            if name.startswith(found[2])
        )

    def _add_editable_source(self, script: str) -> None:
        """The checkout behind a venv's command that was installed with `pip install -e`."""
        venv, _, name = script.rpartition("/bin/")
        if not venv or not self._disk.is_file(f"{venv}/pyvenv.cfg"):
            return
        for version in self._disk.names(f"{venv}/lib"):
            site = f"{venv}/lib/{version}/site-packages"
            for info in (f"{site}/{n}" for n in self._disk.names(site) if n.endswith(".dist-info")):
                origin = self._disk.read(f"{info}/direct_url.json")
                url = re.search(r'"file://(/[^"]+)"', origin)
                if not url or not re.search(r'"editable": *true', origin):
                    continue
                source = self._disk.follow(unquote(url[1])).real
                # A worker could make a project's venv name any folder, so such a venv is trusted
                # only about the folder that holds it.
                vouched = source == os.path.dirname(venv) or within_any(venv, self._stores)
                owner = f"/bin/{name}," in self._disk.read(f"{info}/RECORD")
                if vouched and owner and not self._is_personal(source):
                    self._add_checkout(source)

    def _add_checkout(self, folder: str) -> None:
        if not self._is_system(folder) and not within_any(folder, self._writable):
            self._add(folder)
            self._hide_secrets(folder)

    def _add(self, path: str) -> None:
        if self._is_system(path) or self._is_too_wide(path):
            return
        if not self._disk.is_dir(path) and not self._disk.is_file(path):
            return
        for folder in self._state:
            # Links cannot be recreated inside the profile's folder, so take the whole installation.
            if within(path, folder):
                path = f"{folder}/{path[len(folder) + 1 :].partition('/')[0]}"
                if not within_any(path, self._writable) and not within(self._cwd, path):
                    self._hide_secrets(path)
        self.paths.add(next((store for store in self._stores if within(path, store)), path))

    def _hide_secrets(self, checkout: str) -> None:
        for name in _PROJECT_SECRETS:
            self.hide(f"{checkout}/{name}")

    def _is_system(self, path: str) -> bool:
        return within_any(path, self._system) and not any(
            within(path, home) for home in self._homes if within_any(home, self._system)
        )

    def _is_too_wide(self, path: str) -> bool:
        """Whether `path` holds too much besides programs to be shown whole, whatever its shape."""
        return (
            path in ("/tmp", "/var", "/var/tmp", "/run", "/mnt", "/media", "/srv", "/home")
            or path in self._state
            or within_any(path, ("/proc", "/sys", "/dev"))
            or any(within(home, path) for home in self._homes)
            or any(path == f"{home}/{name}" for home in self._homes for name in _SHARED)
        )

    def _is_personal(self, folder: str) -> bool:
        """Whether a folder of no known shape probably holds the user's own files."""
        return (
            self._is_too_wide(folder)
            or within(self._cwd, folder)
            or bool(self._disk.mode(folder) & 0o1000)  # sticky, so shared like /tmp
            or any(_PERSONAL.fullmatch(folder.removeprefix(f"{home}/")) for home in self._homes)
        )
