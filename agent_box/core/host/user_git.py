"""The sandbox's `~/.gitconfig`: what shapes git's behaviour, and nothing that logs in or signs."""

import re
from collections.abc import Iterable, Sequence

from agent_box.text.messages import user_setup as messages

from ..settings.secrets import may_hold_secret, may_name_secret
from .git_settings import GitSettings, Setting
from .toolchains import Toolchains
from .user_setup import UserPaths, UserSetup

# Other programs keep their tokens in git's file too, so a section that is not known stays out.
_SECTIONS = re.compile(
    "add|advice|alias|am|apply|attr|author|blame|branch|checkout|clean|clone|color|column|commit"
    "|committer|core|diff|fastimport|feature|fetch|filter|format|fsck|gc|gitflow|grep|help|hooks?"
    "|http|i18n|index|init|lfs|log|mailinfo|mailmap|merge|notes|pack|pretty|protocol|pull|push"
    "|rebase|receive|remote|repack|rerere|revert|safe|stash|status|submodule|tag|trailer|transfer"
    "|url|user|versionsort|worktree"
)
# These sign, log in, or start a program that needs the user's terminal or desktop.
_NEVER = re.compile(
    r".*\.(gpgsign|signingkey|forcesignannotated|verifysignatures|showsignature)"
    r"|core\.(askpass|sshcommand|gitproxy|fsmonitor|editor|pager)|push\.pushoption"
    r"|(http|user)\.(.*\.)?(?!(name|email|useconfigonly|sslcainfo|sslcapath|sslverify|version"
    r"|postbuffer|proxy)$)[^.]*"
    # There is no SSH key inside, so rewriting URLs to SSH would break addresses that work.
    r"|url\.(ssh://|[^/]*@).*"
)
_NAMES_DATA = re.compile(
    r"core\.(excludes|attributes)file|commit\.template|mailmap\.file|blame\.ignorerevsfile"
    r"|diff\.orderfile|http\.(.*\.)?sslca(info|path)"
)
_NAMES_PROGRAM = re.compile(
    r"filter\..*\.(clean|smudge|process)|diff\.(external|.*\.(textconv|command))"
    r"|merge\..*\.driver|hook\..*\.command"
)
_USUAL_FILES = {"core.excludesfile": "git/ignore", "core.attributesfile": "git/attributes"}
_PLAIN_TEXT = ("user.", "author.", "committer.")
_REFUSAL = "echo >&2 agent-box left out this command, which seems to hold a secret. && false"

Entry = tuple[str, str | None]


def add_git_settings(
    result: GitSettings,
    local_keys: Iterable[str],
    user: UserPaths,
    toolchains: Toolchains,
    setup: UserSetup,
    *,
    keep_proxy: bool,
) -> None:
    """Write the sandbox's `~/.gitconfig` into `setup`.

    `local_keys` are the keys in the repositories' own files, which git reads by itself.
    """
    if result.error:
        setup.warnings.append(messages.GIT_SETTINGS_UNREADABLE(cause=result.error))
    kept: list[Entry] = []
    for scope, _, key, value in result.settings:
        if scope != "global" or key.startswith("include"):
            continue
        # A private network has a proxy and a bundle of certificates that stand for these.
        is_replaced = key.endswith((".proxy", ".sslcainfo")) and not keep_proxy
        if is_carried(key, value or "") and not is_replaced:
            kept.append((key, value))
            continue
        setup.left_out.append(f"git: {key.partition('.')[0]}.{key.rpartition('.')[2]}")
        if _NAMES_PROGRAM.fullmatch(key):
            kept.append((key, _REFUSAL))
    keys = [setting.key for setting in result.settings]
    for key, name in _USUAL_FILES.items():
        if key not in keys and toolchains.exists(path := user.find(f".config/{name}")):
            kept.append((key, path))
    system = [(it.key, it.value) for it in result.settings if it.scope == "system"]
    _show_named_files([*system, *kept], user, toolchains)
    if kept := kept + _required_filters(result.settings, local_keys):
        setup.copies[user.usual(".gitconfig")] = as_config_file(kept)


def is_carried(key: str, value: str) -> bool:
    """Whether a sandbox may have this setting. `key` is spelt as `git config --list` does."""
    section, name = key.partition(".")[0], key.rpartition(".")[2]
    if not _SECTIONS.fullmatch(section) or _NEVER.fullmatch(key):
        return False
    if section != "alias" and may_name_secret(name):
        return False
    return key.startswith(_PLAIN_TEXT) or not (may_hold_secret(key) or may_hold_secret(value))


def _show_named_files(entries: Sequence[Entry], user: UserPaths, toolchains: Toolchains) -> None:
    for key, value in dict(entries).items():
        path = user.expand(value or "")
        if _NAMES_PROGRAM.fullmatch(key):
            for word in re.findall(r"""(?:"|')([^"']+)(?:"|')|(\S+)""", value or ""):
                toolchains.add_helper(user.expand("".join(word)))
        elif not path.startswith("/"):
            continue
        elif _NAMES_DATA.fullmatch(key):
            toolchains.add_data(path)
        elif key == "core.hookspath":
            toolchains.add_hooks(path)
        elif key == "init.templatedir":
            toolchains.add_hooks(f"{path}/hooks")
            for name in ("info/exclude", "info/attributes", "description", "HEAD"):
                toolchains.add_data(f"{path}/{name}")


def _required_filters(settings: Sequence[Setting], local_keys: Iterable[str]) -> list[Entry]:
    """Git stores a file as it is when its filter fails, unless the filter is `required`."""
    keys = {*(it.key for it in settings if it.value), *local_keys}
    commands = filter(_NAMES_PROGRAM.fullmatch, keys)
    added: list[Entry] = []
    for name in sorted({key.rpartition(".")[0] for key in commands if key.startswith("filter.")}):
        # A required filter must work in both directions.
        if f"{name}.process" not in keys:
            added += [
                (way, "cat") for way in (f"{name}.clean", f"{name}.smudge") if way not in keys
            ]
        if [it.value for it in settings if it.key == f"{name}.required"][-1:] != ["true"]:
            added.append((f"{name}.required", "true"))
    return added


def as_config_file(entries: Sequence[Entry]) -> str:
    lines, current = [], None
    for key, value in entries:
        group, _, name = key.rpartition(".")
        if group != current:
            section, dot, subsection = group.partition(".")
            lines.append(f"[{section} {_quoted(subsection)}]" if dot else f"[{section}]")
            current = group
        lines.append(f"\t{name}" if value is None else f"\t{name} = {_quoted(value)}")
    return "\n".join(lines) + "\n"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
