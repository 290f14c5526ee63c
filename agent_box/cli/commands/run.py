"""`agent-box run`: start a worker."""

from __future__ import annotations

from agent_box.core.settings.run_options import OF_RUN
from agent_box.text import cli_errors as errors
from agent_box_protocol.errors import BoxError

from ..arguments.options import add_json, env_values
from ..arguments.run_flags import add_flags, given_options
from ..connection import connect
from ..rendering.output import print_json
from ..start import add_detach, prompt_text, start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import Namespace
    from typing import Any

    from ..arguments.parser import Parser

EXAMPLES = """\
examples:
  agent-box run -p work "fix the failing tests"
  agent-box run --check "make test" --retry 2 "add a --quiet flag"
  agent-box run -p work --worktree --timeout 20m - < plan.md
  agent-box run --net none -- make test
  id=$(agent-box run -d -p work "update the docs") && agent-box wait $id

An agent works on a private copy of this folder, and its changes are applied when it ends well.
A line such as check = "make test" in the project's .agent-box.toml is every agent's --check.
Ctrl-C cancels the worker. Closing the terminal leaves it running.
Exit code: a command's own; for an agent 0 or 1; 3 done, but its changes are held; 124 timed out;
137 cancelled; 75 at the limit."""


def configure(parser: Parser) -> None:
    parser.usage = "%(prog)s [options] PROMPT|-\n       %(prog)s [options] -- CMD [ARG ...]"
    parser.epilog = EXAMPLES
    parser.unrecognized_advice = "To run a command with its own options, put -- before it."
    parser.set_defaults(after_dashes=[])
    add = parser.add_argument
    add("prompt", nargs="*", metavar="PROMPT", help="what to do; - reads it from stdin")
    add(
        "-p",
        "--profile",
        action="append",
        help="the profile (default: default_profile, or the only one); repeat to compare",
    )
    add_detach(parser)
    add("--explain", action="store_true", help="show what it could reach, and start nothing")
    add_json(parser)
    add_flags(parser, OF_RUN, cwd=True)


def run(args: Namespace) -> int:
    several = args.profile if len(args.profile or ()) > 1 else None
    args.profile = args.profile[0] if args.profile and not several else None
    if several and args.explain:
        raise BoxError("invalid", errors.EXPLAIN_ONE_PROFILE())
    params = _prompt_or_command(args) | {
        "profile": args.profile,
        "env": env_values(args.env) or None,
    }
    if args.scratch and args.cwd:
        raise BoxError("invalid", errors.SCRATCH_WITH_CWD())
    with connect(args) as client:
        params |= given_options(args, client.path)
        if not args.scratch:
            params["cwd"] = client.path(args.cwd or ".")
        if several:
            from ..comparing import run_each

            return run_each(args, client, params | {"profiles": several})
        if not args.explain:
            return start(args, client, "worker.run", params)
        explanation = client.call("worker.explain", **params)
        name = args.profile or ("prompt" in params and client.call("hello")["default_profile"])
        profile = client.call("profile.show", name=name) if name and not args.json else None
    if args.json:
        print_json(explanation)
    else:
        from ..rendering.task_details import print_explanation

        print_explanation(explanation, profile)
    return 0


def _prompt_or_command(args: Namespace) -> dict[str, Any]:
    if args.after_dashes and not args.prompt:
        return {"argv": args.after_dashes}
    if len(args.prompt) == 1 and not args.after_dashes:
        return {"prompt": prompt_text(args.prompt[0])}
    if args.explain and not args.prompt:
        return {"prompt": "(no prompt)"}
    raise BoxError("invalid", errors.NOTHING_TO_RUN())
