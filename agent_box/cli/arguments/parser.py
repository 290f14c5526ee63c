"""The argument parser: short errors, options in any position, and a command after `--`."""

from __future__ import annotations

import argparse
import sys

from ..rendering.output import columns, safe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# Help is always English. Looking for argparse's translations would take 1.5 ms of every command.
vars(argparse)["_"] = str


def _formatter(prog: str) -> argparse.HelpFormatter:
    # Left to find the width itself, argparse imports shutil.
    width = min(columns(sys.stdout) or 100, 100) - 2
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=26, width=width)


class Parser(argparse.ArgumentParser):
    """`description` and `epilog` print as written, so an epilog can hold examples."""

    unrecognized_advice = ""
    _takes_remainder = False

    def __init__(self, **settings: Any) -> None:
        super().__init__(**{"formatter_class": _formatter, "allow_abbrev": False, **settings})

    def add_argument(self, *names: Any, **settings: Any) -> argparse.Action:
        self._takes_remainder |= settings.get("nargs") == argparse.REMAINDER
        return super().add_argument(*names, **settings)

    def error(self, message: str) -> NoReturn:
        if self.unrecognized_advice and message.startswith("unrecognized"):
            message += f"\n{self.unrecognized_advice}"
        self.exit(2, f"{self.prog}: {safe(message)}\nTry `{self.prog} --help`.\n")

    def parse_command(self, argv: list[str]) -> argparse.Namespace:
        """A parser with `set_defaults(after_dashes=[])` collects there all that follows `--`."""
        namespace = argparse.Namespace()
        if "--" in argv and self.get_default("after_dashes") is not None:
            at = argv.index("--")
            argv, namespace.after_dashes = argv[:at], argv[at + 1 :]
        if self._takes_remainder:
            # The remainder belongs to another program or parser, and must reach it as typed.
            return self.parse_args(argv, namespace)
        argv = _joined(argv, "--agent-arg")
        args, unplaced = self.parse_known_args(argv, argparse.Namespace(**vars(namespace)))
        if not unplaced:
            return args
        # Words after an option, as in `continue 7 -d TEXT`, need argparse's slower way.
        return self.parse_intermixed_args(argv, namespace)


def _joined(argv: list[str], option: str) -> list[str]:
    """`option VALUE` as `option=VALUE`, the only form in which VALUE may start with a dash."""
    joined: list[str] = []
    for word in argv:
        if joined[-1:] == [option]:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
